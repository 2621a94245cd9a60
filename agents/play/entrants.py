"""Who plays: each agent under its name, in a form that travels with a block of games."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from cubist_env import CubistError
from cubist_env.checks import quote

from ..bots.bot import Bot
from ..bots.host import load_engine, load_states
from ..bots.process import Fault
from ..bots.protocol import connected, stop_bots
from ..bots.seats import ProgramAgent
from ..names import parse
from ..players.builtin import Builtin
from ..registry import make_named
from .conditions import Conditions

ANCHOR = "planner"  # whom ratings are measured from

#: Names as `make` takes them, paths or agents; or a mapping from names of your own to those.
Agents = Iterable[Any] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    player: Builtin | Bot


def agent_list(agents: Agents) -> list[Any] | Mapping[str, Any]:
    """The agents, in a form that can be read twice."""
    if isinstance(agents, str | bytes | os.PathLike) or not isinstance(agents, Iterable):
        raise CubistError(f"give a list of agents, not just {quote(agents)}")
    return agents if isinstance(agents, Mapping) else list(agents)


def enter(agents: Agents) -> list[Entrant]:
    """One entrant for each agent. An agent given twice is made once, and so travels once."""
    given = agent_list(agents)
    if isinstance(given, Mapping):
        return [Entrant(str(name), _entrant(agent).player) for name, agent in given.items()]
    keys = [agent if isinstance(agent, str | PurePath) else id(agent) for agent in given]
    made = {key: _entrant(agent) for key, agent in dict(zip(keys, given, strict=True)).items()}
    return [made[key] for key in keys]


def unlabelled(agent: Any) -> Any:
    """The agent of `LABEL=AGENT`, as `make` takes it."""
    return parse(agent, labelled=True).pinned if isinstance(agent, str) else agent


def _entrant(agent: Any) -> Entrant:
    if isinstance(agent, str | os.PathLike):
        name = parse(agent if os.path.exists(agent) else os.fsdecode(agent), labelled=True)
        if (name.label or "").lower() == ANCHOR != name.text.lower():
            raise CubistError(f"{agent}: the name {ANCHOR} is kept for the built-in agent")
        player = Bot.named(name.text) if name.is_bot else _entrant(make_named(name)).player
        return Entrant(name.label or name.text, player)
    if isinstance(agent, ProgramAgent):
        return Entrant(agent.name, agent.bot)
    called = getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__)
    return Entrant(str(called), agent if isinstance(agent, Builtin) else Bot.of(agent))


@contextmanager
def bots_running(entrants: Iterable[Entrant], conditions: Conditions) -> Iterator[None]:
    """Around a run: it ends the bots' processes afterwards, and first tries each Python bot.

    So a mistyped class is found now, and not an hour into a tournament. Faults wait for the games.
    """
    players = [entrant.player for entrant in dict.fromkeys(entrants)]
    try:
        for player in players:
            if isinstance(player, Bot) and player.is_python:
                load_engine(), load_states()  # compiled here, and not on the bot's clock
                with suppress(Fault), connected([player], conditions.clock) as (connection,):
                    connection.launch()
        yield
    finally:
        stop_bots(players)
