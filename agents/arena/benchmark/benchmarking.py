"""`benchmark`: from a method's agents to its row in a table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace

from cubist_env import CubistError
from cubist_env.checks import flag, quote, whole_number

from ...bots.bot import Bot
from ...bots.protocol import MOVE_TIME, START_TIME
from ...play.conditions import Conditions
from ...play.entrants import Agents, check_hooks, enter, listed, unlabelled
from ...play.options import Progress, fresh_seed
from .games import play_games
from .results import Benchmark
from .solitaire import play_solitaire

MAX_AGENTS = 100


def benchmark(
    agents: Agents,
    *,
    name: str | None = None,
    solitaire: bool = False,
    seed: int | None = None,
    shared_deals: bool = False,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
) -> Benchmark:
    """Play the fixed suite, and sum it up as an interquartile mean with its interval.

    Args:
        agents: The agents of one method, one for each seed that it was trained with. They are
            given as to `evaluate`.
        name: The method's name. By default the first agent's.
        solitaire: Measure the regret on the standard cards instead. That is played in this
            process, with no clock, so `workers`, `executor` and the times play no part.
        seed: It settles the dice. With None, built-in agents and weights get the suite's own. A
            user's bot could look those up, so for one a fresh seed is drawn.
        shared_deals: Treat a user's bot as a built-in agent: it gets the suite's own dice unless
            there is a `seed`, and plays each deal from every seat. Its row says so.
        workers: As for `evaluate`.
        executor: As for `evaluate`.
        progress: As for `evaluate`.
        move_time: As for `evaluate`.
        start_time: As for `evaluate`.

    Raises:
        CubistError: There is no agent, or one is given twice, or a bot finishes no game.
    """
    check_hooks(executor, progress)
    if not isinstance(name, str | None):
        raise CubistError(f"name must be a string, not {quote(name)}")
    clock = Conditions(move_time=move_time, start_time=start_time, shared_deals=shared_deals)
    entrants = enter(agents := listed(agents))
    if not 1 <= len(entrants) <= MAX_AGENTS:
        raise CubistError(f"a benchmark takes 1 to {MAX_AGENTS} agents, not {len(entrants):,}")
    for entrant, count in Counter(entrants).items():
        if count > 1:
            raise CubistError(f"{quote(entrant.name)} is given twice, and would count as two seeds")
    name = name or entrants[0].name
    has_bots = any(isinstance(each.player, Bot) for each in entrants)
    if seed is not None:
        seed = whole_number("seed", seed, 0)
    elif has_bots and not shared_deals:
        seed = fresh_seed()
    if flag("solitaire", solitaire):
        given = list(agents.values()) if isinstance(agents, Mapping) else agents
        names, unnamed = [each.name for each in entrants], list(map(unlabelled, given))
        result = play_solitaire(name, names, unnamed, seed, progress)
    else:
        result = play_games(name, entrants, seed, clock, workers, executor, progress)
    return replace(result, seed=seed, shared_deals=has_bots and shared_deals)
