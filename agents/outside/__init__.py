"""Users' bots: Python classes, and programs in any language."""

from __future__ import annotations

from typing import Any

from cubist_env.seeds import as_seed

from .bots import Bot, is_bot
from .classes import find_class, make_anew
from .protocol import ProgramAgent

__all__ = ["is_bot", "load"]


def load(spec: str, seed: int | None = 0) -> Any:
    """An agent for use in this process, from `module:Class`, `file.py:Class` or `cmd:...`."""
    bot, seed = Bot.named(spec), as_seed(seed)
    return make_anew(find_class(spec), seed) if bot.is_python else ProgramAgent(bot, seed)
