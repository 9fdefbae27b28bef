"""Completion for zsh, share/imform.zsh."""

import re
import shlex

from help_pages import NOTICE, Command, Option, Program

COMPLETER = """
if ((CURRENT == 2)); then
  _describe command commands
elif _imform_specs "$words[2] $words[3]" && ((CURRENT > 3)); then
  shift 2 words
  ((CURRENT -= 2))
  _arguments -S : $specs
else
  local -a second=(${=second_words[$words[2]]})
  ((CURRENT == 3)) && compadd -a second
  _imform_specs "$words[2]" || return
  shift words
  ((CURRENT--))
  _arguments -S : $specs
fi
"""


def escaped(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text)


def action(option: Option) -> str:
    keywords = f"({' '.join(option.keywords)})"
    if option.takes_path and option.keywords:
        return escaped(f'_alternative "values:value:{keywords}" files:file:_files')
    return "_files" if option.takes_path else keywords if option.keywords else " "


def option_spec(option: Option) -> str:
    """A leading star lets an option be given again, as --report may be."""
    summary = escaped(re.split(r"\.(?: |$)", option.help)[0])
    if not option.value:
        return f"--{option.name}[{summary}]"
    return f"*--{option.name}=[{summary}]:{escaped(option.value)}:{action(option)}"


def command_case(command: Command) -> list[str]:
    specs = ["--help[Show the options and examples]", *map(option_spec, command.options)]
    if command.has_output:
        specs += [f"*{name}[Where to write]:output:_files" for name in ["-o", "--output="]]
    specs += ["*:file:_files"]
    return [f"  '{command.name}') specs=(", *(f"    {shlex.quote(s)}" for s in specs), "  ) ;;"]


def described(program: Program, word: str) -> str:
    """A first word, with the summaries of the commands that it alone stands for."""
    starting = [command for command in program.commands if command.name.split()[0] == word]
    whole = [command for command in starting if command.name == word]
    return shlex.quote(f"{word}:{'; or '.join(command.summary for command in whole or starting)}")


def render(program: Program) -> str:
    lines = ["#compdef imform imform-mpi", f"# {NOTICE}", "", "local -a specs commands=("]
    lines += [f"  {described(program, word)}" for word in program.first_words]
    lines += [")", "local -A second_words=("]
    lines += [
        f"  {word} '{' '.join(after)}'"
        for word in program.first_words
        if (after := program.words_after(word))
    ]
    lines += [")", "", "# Sets specs to a command's arguments.", "_imform_specs() {"]
    lines += ["  case $1 in", *(line for c in program.commands for line in command_case(c))]
    return "\n".join([*lines, "  *) return 1 ;;", "  esac", "}"]) + "\n" + COMPLETER
