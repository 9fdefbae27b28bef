"""Writes the option reference, the manual page and the completions from a program's help.

They are committed, so that building needs neither Python nor a program that runs on this machine.
"""

import argparse
from pathlib import Path

import bash_completion
import man_page
import markdown_page
import zsh_completion
from help_pages import read_program

PAGES = {
    "docs/options.md": markdown_page.render,
    "share/imform.1": man_page.render,
    "share/imform.bash": bash_completion.render,
    "share/imform.zsh": zsh_completion.render,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--into", type=Path, default=Path(__file__).resolve().parents[2])
    arguments = parser.parse_args()
    program = read_program(arguments.program.resolve())
    for name, render in PAGES.items():
        path = arguments.into / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(render(program), encoding="utf-8")


if __name__ == "__main__":
    main()
