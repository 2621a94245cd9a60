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
from typing import Any

import cloudpickle

from cubist_env import CubistError
from cubist_env.messages import quote

from ..players.agent import METHODS, is_agent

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
        return Bot(python={"path": list(sys.path), "pickle": pickled})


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
