"""Reads the commands and their options from a program's help, which the parameter tables make."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

NOTICE = "Generated from the parameter tables by `./dev reference`; do not edit."

OPTION = re.compile(r"  --(\S+)(?: (\S+))?\s+(.*?)(?:\sDefault:\s+(\S+)\.)?", re.DOTALL)
# In a value's form, such as camera|auto|5200K|R,G,B, what has no capital is typed as it stands.
KEYWORD = re.compile(r"[a-z0-9+-]+")


@dataclass(frozen=True)
class Option:
    name: str
    value: str  # the value's form; empty for a flag
    help: str
    default: str

    @property
    def keywords(self) -> list[str]:
        if self.name == "device":
            return ["auto", "cpu", "gpu"]
        return [word for word in self.value.split("|") if KEYWORD.fullmatch(word)]

    @property
    def takes_path(self) -> bool:
        return "FILE" in self.value or "DIR" in self.value


@dataclass(frozen=True)
class Command:
    name: str  # one word or two
    summary: str
    arguments: str
    paragraphs: list[str]  # those that are indented are examples
    groups: dict[str, list[Option]]

    @property
    def options(self) -> list[Option]:
        return [option for group in self.groups.values() for option in group]

    @property
    def has_output(self) -> bool:
        return "-o" in self.arguments.split()


@dataclass(frozen=True)
class Program:
    description: str
    exit_status: str
    commands: list[Command]

    def words_after(self, first: str) -> list[str]:
        """The second words of the commands that start with `first`."""
        names = [command.name.split() for command in self.commands]
        return [name[1] for name in names if name[0] == first and name[1:]]

    @property
    def first_words(self) -> list[str]:
        return list(dict.fromkeys(command.name.split()[0] for command in self.commands))


def one_line(text: str) -> str:
    return " ".join(text.split())


def is_example(paragraph: str) -> bool:
    return paragraph.startswith("  ")


def help_blocks(program: Path, *words: str) -> list[str]:
    return subprocess.check_output([program, *words, "--help"], text=True).strip().split("\n\n")


def read_option(entry: str) -> Option:
    found = OPTION.fullmatch(entry)
    if not found:
        raise ValueError(f"cannot read this option's help:\n{entry}")
    name, value, text, default = found.groups("")
    return Option(name, value, one_line(text), default)


def read_command(program: Path, name: str, summary: str) -> Command:
    _, usage, *blocks = help_blocks(program, *name.split())
    paragraphs, groups = [], {}
    for block in blocks:
        heading, *entries = re.split(r"\n(?=  --)", block)
        if entries and re.fullmatch(r"[\w -]+:", heading):
            groups[heading[:-1]] = [read_option(entry) for entry in entries]
        else:
            paragraphs.append(block)
    arguments = usage.removeprefix(f"usage: imform {name}").strip()
    return Command(name, summary, arguments, paragraphs, groups)


def read_program(program: Path) -> Program:
    description, _, listing, *_, exit_status = help_blocks(program)
    rows = [re.split(r"  +", row.strip(), maxsplit=1) for row in listing.splitlines()]
    commands = [read_command(program, name, summary) for name, summary in rows]
    return Program(description, one_line(exit_status.removeprefix("Exit status:")), commands)
