"""The manual page, share/imform.1."""

import re
import textwrap

from help_pages import NOTICE, Command, Option, Program, is_example, one_line

SYNTAX = (
    "Options take `--name value` or `--name=value`, and a value may begin with a minus sign. "
    "Put `--` before file names that start with a dash. "
    "The timing table, progress and messages go to standard error."
)
SEE_ALSO = (
    "`mpirun -n N imform-mpi raw|sar` takes the same options, and shares a job among N ranks. "
    "The guides are installed in `share/doc/imform`, under the same prefix as this page."
)


def roff(text: str) -> str:
    """Escapes text, and sets what is between backquotes in bold."""
    for plain, escaped in [("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("^", r"\(ha")]:
        text = text.replace(plain, escaped)
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def paragraph(text: str) -> list[str]:
    if is_example(text):
        return [".PP", ".RS 2", ".EX", roff(textwrap.dedent(text)), ".EE", ".RE"]
    return [".PP", roff(one_line(text))]


def entry(option: Option) -> list[str]:
    value = option.value and rf" \fI{roff(option.value)}\fR"
    default = option.default and f" Default: `{option.default}`."
    return [".TP", roff(f"`--{option.name}`") + value, roff(option.help + default)]


def section(command: Command, earlier: list[Command]) -> list[str]:
    lines = [f'.SH "IMFORM {command.name.upper()}"']
    lines += [roff(f"`imform {command.name}` {command.arguments}".strip())]
    for text in command.paragraphs:
        lines += paragraph(text)
    for other in earlier:
        if command.groups and other.groups == command.groups:
            return lines + paragraph(f"The options are those of `imform {other.name}`.")
    for group, options in command.groups.items():
        lines += [f'.SS "{command.name}: {group}"']
        lines += [line for option in options for line in entry(option)]
    return lines


def render(program: Program) -> str:
    lines = [f'.\\" {NOTICE}', '.TH IMFORM 1 "" imform "User Commands"', ".nr HY 0", ".nh", ".ad l"]
    lines += [".SH NAME", r"imform \- develop camera raw files and form radar images"]
    lines += [".SH SYNOPSIS", roff("`imform` COMMAND [ARGUMENT...] [OPTION...]")]
    lines += [".SH DESCRIPTION", roff(program.description), *paragraph(SYNTAX), ".SH COMMANDS"]
    for command in program.commands:
        lines += [".TP 14", roff(f"`{command.name}`"), roff(command.summary)]
    for index, command in enumerate(program.commands):
        lines += section(command, program.commands[:index])
    lines += ['.SH "EXIT STATUS"', roff(program.exit_status), '.SH "SEE ALSO"', roff(SEE_ALSO)]
    return "\n".join(lines) + "\n"
