"""What a run is given: its seed, deck, rules, limits and positions, and its entrants."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any, Unpack

from cubist_env import CubistError, Deck, Game, Rules
from cubist_env.checks import quote
from cubist_env.declared import part, settle
from cubist_env.rules.options import name_options

from ..bots.bot import Bot
from ..bots.clock import Clock
from ..bots.host import load_engine, load_states
from ..bots.process import Fault
from ..bots.protocol import connected, stop_bots
from ..bots.seats import ProgramAgent
from ..names import parse
from ..players.builtin import Builtin
from ..registry import make_named
from .options import ClockOptions, ConditionOptions

MAX_POSITIONS = 1000
ANCHOR = "planner"  # whom ratings are measured from

#: Names as `make` takes them, paths or agents; or a mapping from names of your own to those.
Agents = Iterable[Any] | Mapping[str, Any]


class Conditions(SimpleNamespace):
    """What is the same for every game of a run: an attribute for each option that bears on it.

    Attributes:
        seed: The run's seed, from which each game's follows.
        deck: The cards.
        rules: The rule options.
        positions: The JSON of each position that games started from. It is empty if they were
            dealt.
    """

    def __init__(self, **given: Unpack[ConditionOptions]) -> None:
        super().__init__(**settle(ConditionOptions, given), positions=())

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"Conditions({self.to_dict()})"

    @staticmethod
    def of(options: Mapping[str, Any], players: int) -> Conditions:
        """From all of a run's options. Its deck and its positions must suit so many players."""
        found = Conditions(**part(ConditionOptions, options))
        found.deck.check_players(players)
        if (given := options.get("positions")) is not None:
            found.positions = _read_positions(given, players, found.deck, found.rules)
        return found

    def but(self, **changes: Any) -> Conditions:
        vars(changed := copy(self)).update(changes)
        return changed

    @property
    def clock(self) -> Clock:
        return Clock(**part(ClockOptions, vars(self)))

    def to_dict(self) -> dict[str, Any]:
        """A JSON result's `conditions`. The deck is given by its label, and positions by a hash."""
        options = part(ConditionOptions, vars(self)) | {"deck": self.deck.label}
        options |= options.pop("rules").to_dict()
        if self.positions:
            digest = hashlib.sha256("\n".join(self.positions).encode()).hexdigest()[:16]
            options["positions"] = {"count": len(self.positions), "hash": digest}
        return {name: value for name, value in options.items() if value is not None}

    def describe(self, games: int, players: int) -> str:
        luck = f"seed {self.seed}{', shared deals' * self.shared_deals}"
        if count := len(self.positions):
            luck = f"from {count:,} position{'s' * (count > 1)}, {luck}"
        return f"{games:,} games, {luck}, {players} players, {name_variant(self.deck, self.rules)}"


def name_variant(deck: Deck, rules: Rules) -> str:
    return ", ".join([f"deck {deck.label}", *name_options(rules)])


def _read_positions(given: Any, players: int, deck: Deck, rules: Rules) -> tuple[str, ...]:
    """Each as JSON, once it is known to be of this game."""
    if isinstance(given, str | os.PathLike):
        found: list[Any] = _files_in(Path(given)) if os.path.isdir(given) else [given]
    else:
        is_list = isinstance(given, Iterable) and not isinstance(given, dict)
        found = list(given) if is_list else [given]
    if not 1 <= len(found) <= MAX_POSITIONS:
        raise CubistError(f"give from 1 to {MAX_POSITIONS:,} positions, not {len(found):,}")
    wanted, texts = _setting(players, deck, rules), []
    for number, each in enumerate(found):
        where = each if isinstance(each, str | os.PathLike) else f"position {number}"
        game = _as_game(each, where, deck)
        for name, theirs in _setting(game.players, game.deck, game.rules).items():
            if theirs != wanted[name]:
                raise CubistError(
                    f"{where}: it has {name}={theirs}, and the run has {wanted[name]}"
                )
        if game.is_over:
            raise CubistError(f"{where}: the game is over, so none can start from it")
        texts.append(json.dumps(game.to_dict()))
    return tuple(texts)


def _files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() == ".json" and not path.name.startswith((".", "_"))
    ]
    if not files:
        raise CubistError(f"{folder}: it has no positions, which are .json files")
    return sorted(files, key=lambda path: path.name)


def _setting(players: int, deck: Deck, rules: Rules) -> dict[str, Any]:
    return {"players": players, "deck": deck.label, **vars(rules)}


def _as_game(given: Any, where: Any, deck: Deck) -> Game:
    if isinstance(given, str | os.PathLike):
        return Game.load(given, 0, deck=deck)
    if isinstance(given, Game):
        return given
    try:
        if isinstance(given, dict):
            return Game.from_dict(given, 0, deck=deck)
    except CubistError as error:
        raise CubistError(f"{where}: {error}") from None
    raise CubistError(f"{where}: it must be a Game, its to_dict() or a file, not {quote(given)}")


@dataclass(frozen=True, eq=False)
class Entrant:
    """An agent under its name, in a form that travels with a block of games."""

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
    if isinstance(agent, Entrant):
        return agent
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
