"""How to start a bot. This is what travels to the worker that runs it."""

from __future__ import annotations

import base64
import os
import re
import secrets
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cloudpickle

from cubist_env import CubistError
from cubist_env.messages import quote

from ..players.agent import METHODS, is_agent
from .classes import FILE_MODULE
from .sources import Sources

PREFIX = "cmd:"
CLASS_SPEC = re.compile(r"(?P<home>.+\.py|[\w.]+):(?P<name>[\w.]+)", re.IGNORECASE)


def is_bot(spec: str) -> bool:
    """Is this `cmd:...`, `module:Class` or `file.py:Class`?"""
    spec = spec.strip()
    if spec.startswith("sb3:") or os.path.isfile(spec):
        return False
    return spec.lower().startswith(PREFIX) or CLASS_SPEC.fullmatch(spec) is not None


@dataclass(frozen=True)
class Bot:
    """A program's words, or what the host needs to make a Python bot."""

    words: tuple[str, ...] = ()
    python: dict[str, Any] | None = None
    # A worker knows by this that a block's bot is one that it has running.
    token: str = field(default_factory=secrets.token_hex, compare=False)

    @property
    def is_python(self) -> bool:
        return self.python is not None

    @property
    def command(self) -> tuple[str, ...]:
        return self.words or (sys.executable, "-P", "-m", f"{__package__}.host")

    def sources(self) -> Sources | None:
        """What a Python bot imports from its own folder."""
        if self.python is None:
            return None
        home = self.python.get("spec", "").rpartition(":")[0] or self.python["home"]
        if home.lower().endswith(".py"):
            return Sources.of_file(Path(home).resolve())
        return Sources.of_module(home, [*self.python["path"], os.getcwd()])

    def files(self) -> list[Path]:
        """The files that decide what it does, in a fixed order. None of its code is run.

        For a Python bot, its source and all that this imports from its own folder. For a
        program, the files among its words, and what the Python ones import likewise. Data that a
        bot opens by itself is not found, and neither is the running script, if that defines it.
        """
        files = [Path(word).resolve() for word in self.words if os.path.isfile(word)]
        found = [self.sources(), *(Sources.of_file(path) for path in files if path.suffix == ".py")]
        for flag, name in pairwise(self.words):
            if flag == "-m":
                found.append(Sources.of_module(f"{name}.__main__", [os.getcwd()]))
        files += (path for each in found if each for path in each.modules.values())
        if self.python is not None and self.python.get("is_script"):
            del files[:1]  # it also holds the call, which is edited to ask for more games
        return list(filter(os.path.isfile, dict.fromkeys(files)))

    @staticmethod
    def named(spec: str) -> Bot:
        spec = spec.strip()
        if spec.lower().startswith(PREFIX):
            return Bot(words=_words(spec))
        if not is_bot(spec):
            raise CubistError(f"{quote(spec)} is not module:Class, file.py:Class or cmd:PROGRAM")
        return Bot(python={"path": list(sys.path), "spec": spec})

    @staticmethod
    def of(agent: object) -> Bot:
        """An agent, copied for each game, or a class or function that makes one."""
        if not is_agent(agent) and not callable(agent):
            raise CubistError(f"{quote(agent)} is no agent: it has no method {METHODS}")
        try:
            pickled = base64.b64encode(cloudpickle.dumps(agent)).decode()
        except Exception as error:
            raise CubistError(
                f"{quote(agent)} cannot be copied to a process of its own ({error}); "
                "pass its class, or a function that makes it"
            ) from error
        return Bot(python={"path": list(sys.path), "pickle": pickled, **_home(agent)})


def _home(agent: object) -> dict[str, Any]:
    """The module that defines an object, or its file if it was not imported by name."""
    name = getattr(agent.func if isinstance(agent, partial) else agent, "__module__", None) or ""
    if name == "__main__" or name.startswith(FILE_MODULE):
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return {"home": file, "is_script": name == "__main__"}
    return {"home": name}


def _words(spec: str) -> tuple[str, ...]:
    line = spec[len(PREFIX) :]
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise CubistError(f"{spec}: {str(error).lower()}") from None
    if not words or "\0" in line:
        raise CubistError(f"{spec}: give a program to run, as in 'cmd:node bot.js'")
    if shutil.which(words[0]) is None:
        problem = "there is no such program"
        if os.path.isfile(words[0]):
            bare = not os.path.dirname(words[0]) and os.access(words[0], os.X_OK)
            problem = f"write it as ./{words[0]}" if bare else "the file is not executable"
        raise CubistError(f"{spec}: cannot run {quote(words[0])}: {problem}")
    return tuple(words)
