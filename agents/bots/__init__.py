"""Users' bots: Python classes, and programs in any language."""

from __future__ import annotations

import os
from typing import Any

from cubist_env import CubistError
from cubist_env.checks import quote
from cubist_env.seeds import as_seed

from ..names import parse_class
from ..players.agent import METHODS, is_agent
from .bot import Bot
from .classes import check_maker, find_class, make_anew
from .import_path import admit, users_path
from .protocol import ProgramAgent

__all__ = ["Bot", "find", "load", "made_by"]


def load(spec: str, seed: int | None = 0) -> Any:
    """An agent for use in this process, from `module:Class`, `file.py:Class` or `cmd:...`."""
    seed = as_seed(seed)
    return made_by(find(spec, seed), seed)


def find(spec: str, seed: int = 0) -> Any:
    """What makes such an agent, or the agent itself if it plays from another process."""
    if not (bot := Bot.named(spec)).is_python:
        return ProgramAgent(bot, seed)
    if admit(bot.home):
        return find_class(spec)
    # Here it would get another bot's modules, or give that bot its own.
    if (anywhere := parse_class(spec)).is_file:
        anywhere = anywhere.moved(os.path.abspath(anywhere.home))
    bot = Bot(python={"path": [*users_path(), os.getcwd()], "spec": str(anywhere)})
    agent = ProgramAgent(bot, seed, spec.strip())
    agent.seats.launch()
    return agent


def made_by(maker: Any, seed: int) -> Any:
    """The agent that a class or a function makes. A ready one is left as it is."""
    check_maker(maker, quote(maker))
    if not is_agent(agent := make_anew(maker, seed)):
        raise CubistError(f"{quote(maker)} made {quote(agent)}, which has no method {METHODS}")
    return agent
