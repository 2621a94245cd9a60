"""How to start a bot. This is what travels to the worker that runs it."""

from __future__ import annotations

import base64
import io
import json
import os
import re
import secrets
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from cubist_env import CubistError
from cubist_env.checks import quote

from ..names import AgentName, parse, parse_class
from .classes import FILE_MODULE, check_maker, imports, users_path, whole_path

_MODELS = f"{__package__}.llm"
WINDOWS = os.name == "nt"

# A quoted stretch, or a character that is plain text in a Windows path and not to a shell.
_WINDOWS_TEXT = re.compile(r""""[^"]*"|(?<![\w\\/])'[^']*'|(?<=[\w\\/])'|\\""")


@dataclass(frozen=True)
class Bot:
    """A program's words, or what the host needs to make a Python bot."""

    words: tuple[str, ...] = ()
    python: dict[str, Any] | None = None
    folder: str | None = None  # where it runs, and so where its paths start, if not here
    # A worker knows by this that a block's bot is one that it has running.
    token: str = field(default_factory=secrets.token_hex, compare=False)

    @property
    def is_python(self) -> bool:
        return self.python is not None

    @property
    def has_move_time(self) -> bool:
        """A language model has its client's own limit in place of that."""
        return self.home != _MODELS

    @property
    def command(self) -> tuple[str, ...]:
        return self.words or (sys.executable, "-P", "-m", f"{__package__}.host")

    @property
    def spec(self) -> AgentName | None:
        return parse_class(self.python["spec"]) if self.python and "spec" in self.python else None

    @property
    def home(self) -> str:
        """The file or the module that defines a Python bot."""
        return self.spec.home if self.spec else (self.python or {}).get("home", "")

    def files(self) -> list[Path]:
        """Those in a program's words or a class's name, and the modules beside them in use."""
        words = [*(self.spec.options().values() if self.spec else self.words), self.home]
        paths = (Path(self.folder or "", str(word)) for word in words)
        files = [path.resolve() for path in paths if os.path.isfile(path)]
        homes = [str(path) for path in files if path.suffix.lower() == ".py"] or [self.home]
        used = [path for home in homes for each in imports(home).values() for path in each]
        # The running script also holds the call, which is edited to ask for more games.
        return used if (self.python or {}).get("is_script") else files + used

    @staticmethod
    def named(spec: str, folder: str | None = None) -> Bot:
        if (name := parse(spec)).kind == "program":
            return Bot(words=_split_words(name, folder), folder=folder)
        if name.kind == "llm":
            from .llm import LanguageModel  # late, since a bot's host needs none of it

            LanguageModel(name.target, **name.options())  # refused now, if it is wrongly named
            spec = f"{_MODELS}:LanguageModel,model={json.dumps(name.target)}{name.tail}"
        (found := parse_class(spec)).options()  # refused now, if they cannot be read
        found = found.moved(found.home.replace(os.sep, "/"))
        return Bot(python={"path": users_path(), "spec": str(found)}, folder=folder)

    @staticmethod
    def of(agent: object) -> Bot:
        """An agent, copied for each game, or a class or function that makes one."""
        check_maker(agent, quote(agent))
        try:
            _Pickler(file := io.BytesIO()).dump(agent)
        except Exception as error:
            raise CubistError(
                f"{quote(agent)} cannot be copied to a process of its own ({error}); "
                "pass its class, or a function that makes it"
            ) from error
        pickled = base64.b64encode(file.getvalue()).decode()
        return Bot(python={"path": whole_path(), "pickle": pickled, **_home(agent)})


def _home(agent: object) -> dict[str, Any]:
    """The module that defines an object, or its file if it was not imported by name."""
    name = getattr(agent.func if isinstance(agent, partial) else agent, "__module__", None) or ""
    if name == "__main__" or name.startswith(FILE_MODULE):
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return {"home": file, "is_script": name == "__main__"}
    return {"home": name}


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is type(Path()):  # a WindowsPath cannot be unpickled on a Linux worker
            return Path, (value.as_posix(),)
        return super().reducer_override(value)


def _split_words(spec: AgentName, folder: str | None) -> tuple[str, ...]:
    """The words of `cmd:...`, of which the first is a program that can be run in `folder`."""
    line = spec.target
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


def command_line(words: Sequence[str], folder: str | None) -> list[str] | str:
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
