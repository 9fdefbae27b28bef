"""The option reference, docs/options.md."""

import re
import textwrap

from help_pages import NOTICE, Command, Option, Program, is_example

INTRODUCTION = """\
Options take `--name value` or `--name=value`, and a value may begin with a minus sign. Presets, the
C library and the Python module use the same names. `imform COMMAND --help` prints the same text."""


def prose(text: str) -> str:
    """Sets option names as code, and keeps the rest from being read as markup."""
    pieces = re.split(r"(`[^`]*`|--[a-z][a-z0-9-]*)", text)
    pieces[::2] = [re.sub(r"([*<])", r"\\\1", piece) for piece in pieces[::2]]
    pieces[1::2] = [f"`{piece.strip('`')}`" for piece in pieces[1::2]]
    return "".join(pieces)


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def table(headings: list[str], rows: list[str]) -> str:
    return "\n".join([row(*headings), "|---" * len(headings) + "|", *rows])


def code(text: str) -> str:
    return f"```sh\n{textwrap.dedent(text).strip()}\n```"


def option_row(option: Option) -> str:
    usage = f"--{option.name} {option.value}".strip()
    return row(f"`{usage}`", option.default and f"`{option.default}`", prose(option.help))


def section(command: Command, earlier: list[Command]) -> list[str]:
    blocks = [f"## imform {command.name}", code(f"imform {command.name} {command.arguments}")]
    blocks += [code(text) if is_example(text) else prose(text) for text in command.paragraphs]
    for other in earlier:
        if command.groups and other.groups == command.groups:
            return [*blocks, f"The options are those of {link(other)}."]
    for group, options in command.groups.items():
        rows = [option_row(option) for option in options]
        blocks += [f"### {command.name}: {group}", table(["Option", "Default", "Meaning"], rows)]
    return blocks


def link(command: Command) -> str:
    return f"[`imform {command.name}`](#imform-{command.name.replace(' ', '-')})"


def render(program: Program) -> str:
    contents = [row(link(command), prose(command.summary)) for command in program.commands]
    blocks = ["# Options", f"<!-- {NOTICE} -->", INTRODUCTION]
    blocks += [table(["Command", "Purpose"], contents)]
    for index, command in enumerate(program.commands):
        blocks += section(command, program.commands[:index])
    return "\n\n".join(blocks) + "\n"
