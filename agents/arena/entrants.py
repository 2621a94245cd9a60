"""Who plays, and under what conditions. Both travel with each block of games."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from cubist_env import CubistError, Deck, Game
from cubist_env.arguments import whole_number
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.messages import quote

from ..outside.bots import Bot, is_bot
from ..outside.host import load_engine
from ..outside.process import Fault
from ..outside.protocol import MOVE_TIME, START_TIME, Clock, Connection, ProgramAgent
from ..players.builtin import Builtin
from ..registry import make

MAX_GAMES = 10_000_000
MAX_ROUNDS = 1000

#: Names as `make` takes them, paths or agents; or a mapping from names of your own to those.
Agents = Iterable[Any] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    player: Builtin | Bot


def enter(agents: Agents) -> list[Entrant]:
    """One entrant for each agent. An agent given twice is made once, and so travels once."""
    if isinstance(agents, str | os.PathLike):
        raise CubistError(f"give a list of agents, not just {quote(agents)}")
    if isinstance(agents, Mapping):
        return [Entrant(str(name), _entrant(agent).player) for name, agent in agents.items()]
    given = list(agents)
    keys = [agent if isinstance(agent, str) else id(agent) for agent in given]
    made = {key: _entrant(agent) for key, agent in dict(zip(keys, given, strict=True)).items()}
    return [made[key] for key in keys]


def _entrant(agent: Any) -> Entrant:
    if isinstance(agent, str | os.PathLike):
        name = os.fsdecode(agent).strip()
        return Entrant(name, Bot.named(name) if is_bot(name) else _entrant(make(name)).player)
    if isinstance(agent, ProgramAgent):
        return Entrant("cmd:" + " ".join(agent.bot.words), agent.bot)
    name = getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__)
    return Entrant(str(name), agent if isinstance(agent, Builtin) else Bot.of(agent))


@dataclass(frozen=True)
class Conditions:
    """What is the same for every game of a run."""

    seed: int = 0
    deck: Deck = field(default_factory=Deck.standard)
    neighbours: str = "all"
    mirrors: bool = False
    max_rounds: int = 60
    independent: bool = False
    move_time: float = MOVE_TIME
    start_time: float = START_TIME

    @staticmethod
    def checked(players: int, deck: DeckLike = None, **given: Any) -> Conditions:
        """From a caller's keyword arguments, with whatever is wrong refused before any play."""
        given["seed"] = whole_number("seed", given.get("seed", 0), 0)
        conditions = Conditions(deck=as_deck(deck), **given)
        whole_number("max_rounds", conditions.max_rounds, 1, MAX_ROUNDS)
        Clock(conditions.move_time, conditions.start_time)
        Game(players, **conditions.rules)
        return conditions

    @property
    def clock(self) -> Clock:
        return Clock(self.move_time, self.start_time)

    @property
    def rules(self) -> dict[str, Any]:
        return {"deck": self.deck, "neighbours": self.neighbours, "mirrors": self.mirrors}

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"deck": self.deck.label}

    def describe(self, games: int, players: int) -> str:
        luck = "a secret seed for each" if self.independent else f"seed {self.seed}"
        facts = [f"{games:,} games", luck, f"{players} players", f"deck {self.deck.label}"]
        if self.neighbours != "all":
            facts.append(f"neighbours {self.neighbours}")
        if self.mirrors:
            facts.append("mirrors")
        return ", ".join(facts)


def try_bots(entrants: Iterable[Entrant], conditions: Conditions) -> None:
    """Find a mistyped class now, and not an hour into a tournament. Faults wait for the games."""
    for entrant in dict.fromkeys(entrants):
        if isinstance(entrant.player, Bot) and entrant.player.is_python:
            load_engine()  # compiled here, and not on the bot's clock
            with closing(Connection(entrant.player, conditions.clock)) as bot, suppress(Fault):
                bot.launch()
