"""Runs the formatters and linters over the project's sources, or over the files named."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
C_SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh"}
# The analyser's usual budget for a function is 225,000 steps, and takes three times as long.
ANALYSER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=10000"]

Command = list[str]


def tool(name: str) -> str:
    """The pinned copy beside this interpreter, since the tools' verdicts change with versions."""
    return str(Path(sys.executable).with_name(name))


def project_files() -> list[Path]:
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    return [ROOT / name for name in listing.split("\0") if (ROOT / name).is_file()]


def compile_commands(build: Path) -> dict[Path, Command]:
    """One command a source; of those compiled for several instruction sets, the AVX2 one."""
    commands: dict[Path, Command] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source not in commands or "IMF_ISA_SUFFIX=avx2" in entry["command"]:
            commands[source] = shlex.split(entry["command"])
    return commands


@cache
def openmp_headers() -> str:
    """clang-tidy comes without omp.h, so it borrows gcc's."""
    return subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()


def clang_flags(source: Path, compiled_by: Command) -> Command:
    """The build's own flags, less those that only gcc or nvcc know."""
    flags = [word for word in compiled_by if word.startswith(("-D", "-I", "-m", "-std", "-fopen"))]
    system = [after for word, after in pairwise(compiled_by) if word == "-isystem"]
    flags += [f"-isystem{folder}" for folder in system]
    flags += [f"-idirafter{openmp_headers()}"]
    if source.suffix == ".cu":
        toolkit = Path(compiled_by[0]).resolve().parents[1]
        flags += [f"-I{ROOT}", "-xcuda", "--cuda-host-only", "-nocudalib", "-w"]
        flags += [f"--cuda-path={toolkit}"]
    return flags


def tidy_commands(sources: list[Path], build: Path) -> list[Command]:
    known = compile_commands(build)
    # For sources that this build leaves out: a test may include every folder.
    plain = known[ROOT / "tests" / "support" / "testing.c"]
    commands = []
    for source in sources:
        if source not in known and source.suffix == ".cu":
            print(f"clang-tidy skipped {source.relative_to(ROOT)}: this build has no CUDA")
            continue
        flags = clang_flags(source, known.get(source, plain)) + ANALYSER_BUDGET
        commands.append([tool("clang-tidy"), "--quiet", str(source), "--", *flags])
    return commands


def style_commands(files: list[Path], fix: bool) -> list[Command]:
    c_files = [str(path) for path in files if path.suffix in C_SUFFIXES]
    python = [str(path) for path in files if path.suffix == ".py"]
    typed = [name for name in python if ROOT / "tests" not in Path(name).parents]
    candidates = [
        ([tool("clang-format"), *(["-i"] if fix else ["--dry-run", "--Werror"])], c_files),
        ([tool("ruff"), "check", "--quiet", *(["--fix"] if fix else [])], python),
        ([tool("ruff"), "format", "--quiet", *([] if fix else ["--diff"])], python),
        ([tool("mypy")], [] if fix else typed),
    ]
    return [command + names for command, names in candidates if names]


def include_circle(root: Path, files: list[Path]) -> list[str]:
    """The includes that lead from some folder back to itself; empty if there is no such circle."""
    includes: dict[Path, dict[Path, str]] = {}
    for file in (path.relative_to(root) for path in files if path.suffix in C_SUFFIXES):
        for header in re.findall(r'^#\s*include "(.+)"', (root / file).read_text(), re.MULTILINE):
            places = (root / file.parent / header, root / header)
            found = next((path.resolve() for path in places if path.exists()), None)
            if found and found.parent != root / file.parent:
                folder = found.parent.relative_to(root)
                includes.setdefault(file.parent, {})[folder] = f"{file} includes {header}"
    try:
        TopologicalSorter(includes).prepare()
    except CycleError as error:
        return [includes[user][used] for user, used in pairwise(reversed(error.args[1]))]
    return []


def has_no_include_circle() -> bool:
    circle = include_circle(ROOT, project_files())
    if circle:
        print("Folders include each other in a circle:", *circle, sep="\n  ")
    return not circle


def passes(command: Command) -> bool:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--fix", action="store_true", help="reformat, and run no analysers")
    arguments = parser.parse_args()
    files = [path.resolve() for path in arguments.files if path.is_file()]
    files = files if arguments.files else project_files()
    results = [passes(command) for command in style_commands(files, arguments.fix)]
    if not arguments.fix:
        results.append(has_no_include_circle())
        sources = [path for path in files if path.suffix in {".c", ".cu"}]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results += pool.map(passes, tidy_commands(sources, arguments.build))
    print(f"lint: {results.count(False)} of {len(results)} checks found faults")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
