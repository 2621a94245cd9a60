"""From the text after `cmd:` to what the system is asked to run."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence

from cubist_env import CubistError
from cubist_env.checks import quote

PREFIX = "cmd:"
WINDOWS = os.name == "nt"

# A quoted stretch, or a character that is plain text in a Windows path and not to a shell.
_WINDOWS_TEXT = re.compile(r""""[^"]*"|(?<![\w\\/])'[^']*'|(?<=[\w\\/])'|\\""")


def split_words(spec: str, folder: str | None = None) -> tuple[str, ...]:
    """The words of `cmd:...`, of which the first is a program that can be run in `folder`."""
    line = spec[len(PREFIX) :]
    if WINDOWS:
        line = _WINDOWS_TEXT.sub(lambda m: shlex.quote(m[0][1:-1] if m[0][1:] else m[0]), line)
    try:
        words = shlex.split(line)
    except ValueError as error:
        hint = "; put a word that has an apostrophe in double quotes" * ("'" in line)
        raise CubistError(f"{spec}: {str(error).lower()}{hint}") from None
    if not words or "\0" in line:
        raise CubistError(f"{spec}: give a program to run, as in 'cmd:node bot.js'")
    if _find(words[0], folder) is None:
        problem = "there is no such program"
        if os.path.isfile(file := os.path.join(folder or "", words[0])):
            bare = not os.path.dirname(words[0]) and os.access(file, os.X_OK)
            problem = f"write it as ./{words[0]}" if bare else "the file is not executable"
        raise CubistError(f"{spec}: cannot run {quote(words[0])}: {problem}")
    command_line(words, folder)
    return tuple(words)


def _find(program: str, folder: str | None) -> str | None:
    if folder is None:
        return shutil.which(program)
    found = shutil.which(os.path.join(folder, program) if os.path.dirname(program) else program)
    return found and os.path.abspath(found)


def command_line(words: Sequence[str], folder: str | None = None) -> list[str] | str:
    """What to give `Popen`. Left to itself, Windows would look beside this Python before PATH."""
    words = [_find(words[0], folder) or words[0], *words[1:]]
    if not (WINDOWS and words[0].lower().endswith((".cmd", ".bat"))):
        return words
    line = " ".join(map(_batch_word, [os.path.abspath(words[0]), *words[1:]]))
    return f'"{os.environ["COMSPEC"]}" /d /v:off /s /c "{line}"'


def _batch_word(word: str) -> str:
    """Only cmd.exe can run a batch file, and it takes `&` for more commands unless in quotes."""
    if unsafe := re.search(r'["%\r\n]', word):
        raise CubistError(
            f"{quote(word)}: a .cmd or .bat file cannot be given {quote(unsafe[0])} as text; "
            "name the program that it runs instead"
        )
    if re.fullmatch(r"[\w.:\\/-]+", word):
        return word
    return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'
