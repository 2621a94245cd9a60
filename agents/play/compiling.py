"""Compiling on a second core."""

import os
from contextlib import ExitStack

from cubist_env import Game
from cubist_env.kernels.cache import before_compiling, cache_folder

from ..players.builtin import Builtin
from ..registry import built_in
from .workers import ProcessPool, cores


def compiling_ahead(*agents: str | Builtin) -> ExitStack:
    """If the `with` block has to compile, a worker compiles these agents into the cache too."""

    def work() -> None:
        for agent in agents:
            (built_in(agent) if isinstance(agent, str) else agent).act(Game(2, 0))
        os._exit(0)  # the block may be a whole training run

    def start() -> None:
        if agents and cache_folder() and cores() > 1:
            stack.enter_context(ProcessPool(1)).submit(work)

    before_compiling.append(start)
    (stack := ExitStack()).callback(before_compiling.clear)
    return stack
