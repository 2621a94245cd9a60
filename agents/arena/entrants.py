"""Who plays, and under what conditions. Both travel with each block of games."""

from __future__ import annotations

import hashlib
import inspect
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from cubist_env import CubistError, Deck, Rules
from cubist_env.arguments import as_whole, flag, whole_number
from cubist_env.engine import name_options
from cubist_env.messages import quote

from ..outside.bots import Bot, is_bot
from ..outside.host import load_engine, load_states
from ..outside.process import Fault
from ..outside.protocol import MOVE_TIME, START_TIME, Clock, ProgramAgent
from ..outside.running import connected, stop_bots
from ..players.builtin import Builtin
from ..players.trained import without_prefix
from ..registry import make
from .blocks import fresh_seed

MAX_GAMES = 10_000_000
MAX_ROUNDS = 1000
ANCHOR = "planner"  # whom ratings are measured from

#: Names as `make` takes them, paths or agents; or a mapping from names of your own to those.
Agents = Iterable[Any] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    player: Builtin | Bot


def listed(agents: Agents) -> list[Any] | Mapping[str, Any]:
    """The agents, in a form that can be read twice."""
    if isinstance(agents, str | bytes | os.PathLike) or not isinstance(agents, Iterable):
        raise CubistError(f"give a list of agents, not just {quote(agents)}")
    return agents if isinstance(agents, Mapping) else list(agents)


def enter(agents: Agents) -> list[Entrant]:
    """One entrant for each agent. An agent given twice is made once, and so travels once."""
    given = listed(agents)
    if isinstance(given, Mapping):
        return [Entrant(str(name), _entrant(agent).player) for name, agent in given.items()]
    keys = [agent if isinstance(agent, str | PurePath) else id(agent) for agent in given]
    made = {key: _entrant(agent) for key, agent in dict(zip(keys, given, strict=True)).items()}
    return [made[key] for key in keys]


def split_name(agent: Any) -> tuple[str | None, Any]:
    """The two parts of `NAME=AGENT`. A path that exists may have such a sign too."""
    found = isinstance(agent, str) and re.fullmatch(r"([^=,:/\\]+)=(.+)", text := agent.strip())
    if not found:
        return None, agent
    ends = (cut.start() for cut in re.finditer(r"[,:/\\]|$", text))
    if any(os.path.exists(text[:end]) for end in ends):
        return None, agent
    name, agent = found[1].strip(), found[2].strip()
    if name.lower() == ANCHOR != without_prefix(agent).lower():
        raise CubistError(f"{text}: the name {ANCHOR} is kept for the built-in agent")
    return name, agent


def _entrant(agent: Any) -> Entrant:
    given_name, agent = split_name(agent)
    entrant = _unnamed(agent)
    return entrant if given_name is None else Entrant(given_name, entrant.player)


def _unnamed(agent: Any) -> Entrant:
    if isinstance(agent, str | os.PathLike):
        name = os.fsdecode(agent).strip()
        if is_bot(name):
            return Entrant(name, Bot.named(name))
        made = make(agent if os.path.exists(agent) else name)
        return Entrant(without_prefix(name), _unnamed(made).player)
    if isinstance(agent, ProgramAgent):
        return Entrant(agent.name, agent.bot)
    name = getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__)
    return Entrant(str(name), agent if isinstance(agent, Builtin) else Bot.of(agent))


def switch(name: str, value: Any) -> bool:
    """True or False, for which release 0.1 also took 1, 0 and None."""
    return flag(name, bool(value) if value is None or as_whole(value) in (0, 1) else value)


def check_hooks(executor: Any, progress: Any) -> None:
    if executor is not None and (inspect.isclass(executor) or not hasattr(executor, "submit")):
        raise CubistError(
            f"executor must be a concurrent.futures.Executor, not {quote(executor)}; "
            "for so many processes, pass workers="
        )
    if progress is not None and not callable(progress):
        raise CubistError(f"progress must be a function of two numbers, not {quote(progress)}")


@dataclass(frozen=True)
class Conditions:
    """What is the same for every game of a run. Each is the argument of `evaluate` of that name.

    Attributes:
        seed: The run's seed, from which each game's follows. None draws a fresh one.
        deck: The cards.
        rules: The rule options.
        max_rounds: The round limit.
        move_time: A bot's seconds for each move.
        start_time: A bot's seconds to get ready for a game.
        shared_deals: Whether users' bots were to play each deal from every seat, as built-in
            agents do among themselves.
        game_time: A bot's seconds for all its moves in a game, or None for no such limit.
        positions: The JSON of each position that games started from. It is empty if they were
            dealt.
    """

    seed: int = field(default_factory=fresh_seed)
    deck: Deck = field(default_factory=Deck.standard)
    rules: Rules = field(default_factory=Rules)
    max_rounds: int = 60
    move_time: float = MOVE_TIME
    start_time: float = START_TIME
    shared_deals: bool = False
    game_time: float | None = None
    positions: tuple[str, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        vars(self).update(
            seed=fresh_seed() if self.seed is None else whole_number("seed", self.seed, 0),
            max_rounds=whole_number("max_rounds", self.max_rounds, 1, MAX_ROUNDS),
            shared_deals=flag("shared_deals", self.shared_deals),
            **vars(self.clock),
        )

    @property
    def neighbours(self) -> str:
        """That option of `rules`."""
        return self.rules.neighbours

    @property
    def mirrors(self) -> bool:
        """That option of `rules`."""
        return self.rules.mirrors

    @property
    def clock(self) -> Clock:
        return Clock(self.move_time, self.start_time, self.game_time)

    def to_dict(self) -> dict[str, Any]:
        """A JSON result's `conditions`. The deck is given by its label, and positions by a hash."""
        rest = ("max_rounds", "shared_deals", "move_time", "start_time")
        found = {"seed": self.seed, "deck": self.deck.label, **self.rules.to_dict()}
        found |= {name: getattr(self, name) for name in rest}
        if self.game_time is not None:
            found["game_time"] = self.game_time
        if self.positions:
            digest = hashlib.sha256("\n".join(self.positions).encode()).hexdigest()[:16]
            found["positions"] = {"count": len(self.positions), "hash": digest}
        return found

    def describe(self, games: int, players: int) -> str:
        luck = f"seed {self.seed}{', shared deals' * self.shared_deals}"
        if count := len(self.positions):
            luck = f"from {count:,} position{'s' * (count > 1)}, {luck}"
        return f"{games:,} games, {luck}, {players} players, {name_variant(self.deck, self.rules)}"


def name_variant(deck: Deck, rules: Rules) -> str:
    return ", ".join([f"deck {deck.label}", *name_options(rules)])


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
