"""Completion for bash, share/imform.bash. It does not need the bash-completion package."""

from help_pages import NOTICE, Command, Program

COMPLETER = r"""
_imform() {
  local word=$2 before=$3 command=${COMP_WORDS[1]} words= paths=
  if ((COMP_CWORD > 2)) && [[ -n $(_imform_options "$command ${COMP_WORDS[2]}") ]]; then
    command+=" ${COMP_WORDS[2]}"
  fi
  # bash splits --name=value into three words.
  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $word == = ]] && word=

  if ((COMP_CWORD == 1)); then
    words="$(_imform_commands '') --help --version"
  elif [[ $before == --* ]] && words=$(_imform_values "$command" "$before"); then
    [[ $words == *PATH ]] && paths=yes words=${words%PATH}
  elif [[ $word == -* ]]; then
    words=$(_imform_options "$command")
  else
    ((COMP_CWORD == 2)) && words=$(_imform_commands "$command")
    [[ -n $(_imform_options "$command") ]] && paths=yes
  fi

  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ -n $paths ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$word")
  fi
}

complete -F _imform imform imform-mpi
"""


def lookup(comment: str, name: str, key: str, answers: dict[str, list[str]]) -> str:
    """A function that prints the words for its arguments, and fails if they are unknown."""
    lines = ["", f"# {comment}", f"{name}() {{", f'  case "{key}" in']
    lines += [f"  '{case}') echo '{' '.join(words)}' ;;" for case, words in answers.items()]
    return "\n".join([*lines, "  *) return 1 ;;", "  esac", "}", ""])


def option_names(command: Command) -> list[str]:
    names = [f"--{option.name}" for option in command.options]
    return ["--help", *(["-o", "--output"] if command.has_output else []), *names]


def values(command: Command) -> dict[str, list[str]]:
    forms = {
        f"{command.name} --{option.name}": option.keywords + ["PATH"] * option.takes_path
        for option in command.options
        if option.value
    }
    return forms | ({f"{command.name} --output": ["PATH"]} if command.has_output else {})


def render(program: Program) -> str:
    commands = {"": program.first_words}
    commands |= {word: after for word in commands[""] if (after := program.words_after(word))}
    options = {command.name: option_names(command) for command in program.commands}
    forms = {key: form for command in program.commands for key, form in values(command).items()}
    return (
        f"# {NOTICE}\n"
        + lookup(
            "The words of commands that can follow a word.", "_imform_commands", "$1", commands
        )
        + lookup("A command's options.", "_imform_options", "$1", options)
        + lookup(
            "An option's keywords, then PATH if it takes one.", "_imform_values", "$1 $2", forms
        )
        + COMPLETER
    )
