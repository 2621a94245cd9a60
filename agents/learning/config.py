"""The settings of a training run."""

import json
import math
import os
from dataclasses import asdict, dataclass, field, fields
from numbers import Real
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Deck, Rules
from cubist_env.arguments import one_of, whole_number
from cubist_env.engine import as_rules
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.formats.files import parse_json, read_text, write_atomic
from cubist_env.formats.json_fields import Node
from cubist_env.messages import quote

from ..registry import NAMES

FORMAT = "cubist-run/1"
MAX_BYTES = 2_000_000
DEFAULT_MINUTES = 10.0


@dataclass(kw_only=True)
class TrainConfig:
    """A run stops after `minutes` or after `steps`; with neither, after ten minutes."""

    out: str | os.PathLike[str] | None = None  # by default a new folder under runs/
    method: str = "ppo"  # or "value"
    minutes: float | None = None
    steps: int | None = None
    players: Any = 2  # a table size, or several
    opponents: Any = field(default_factory=tuple)  # names or files; with none, a league
    teacher: str | None = "planner"  # whom `ppo` imitates first, unless it has a `start`
    start: str | os.PathLike[str] | None = None  # weights to begin from
    deck: DeckLike = None
    generated_decks: float = 0.0  # the share of games that are played on generated decks
    neighbours: str = "all"
    mirrors: bool = False
    rules: Rules | None = None
    width: int | None = None  # of the first hidden layer
    check_games: int = 200  # in each measurement for the learning curve
    seed: int = 0
    device: str = "cpu"
    workers: int | None = None  # threads; by default one a core

    def __post_init__(self) -> None:
        one_of("method", self.method, ("ppo", "value"))
        if self.minutes is not None and self.steps is not None:
            raise CubistError("give minutes or steps, not both")
        if self.steps is not None:
            self.steps = whole_number("steps", self.steps, 1)
        else:
            minutes = DEFAULT_MINUTES if self.minutes is None else self.minutes
            if not isinstance(minutes, Real) or not 0 < float(minutes) < math.inf:
                raise CubistError(f"minutes must be a number above 0, not {quote(minutes)}")
            self.minutes = float(minutes)
        self.players = tuple(whole_number("players", size, 2, 4) for size in _listed(self.players))
        self.opponents = tuple(_name("an opponent", each) for each in _listed(self.opponents))
        self.teacher = None if self.teacher is None else _name("teacher", self.teacher)
        self.start = None if self.start is None else _name("start", self.start)
        if not self.players:
            raise CubistError("players must name at least one table size")
        if self.opponents and self.method == "value":
            raise CubistError("the value method learns by self-play, so it takes no opponents")
        if self.method == "value" and self.teacher not in (None, TrainConfig.teacher):
            raise CubistError("the value method learns by self-play, so it takes no teacher")
        if self.start and self.width is not None:
            raise CubistError("a run takes its width from its start, so give only one of them")
        share = self.generated_decks
        if not isinstance(share, Real) or not 0 <= float(share) <= 1:
            raise CubistError(f"generated_decks must be from 0 to 1, not {quote(share)}")
        self.deck = deck = as_deck(self.deck)
        for size in self.players:
            deck.check_players(size)
        in_force = rules_of(self)
        self.neighbours, self.mirrors = in_force.neighbours, in_force.mirrors
        self.rules = None if self.rules is None else in_force
        self.seed, self.device = whole_number("seed", self.seed, 0), str(self.device)
        self.check_games = whole_number("check_games", self.check_games, 1, 1_000_000)
        for name, least in (("width", 16), ("workers", 1)):
            if getattr(self, name) is not None:
                setattr(self, name, whole_number(name, getattr(self, name), least, 1024))

    def save(self, path: Path) -> None:
        settings = asdict(self) | {"deck": as_deck(self.deck).to_dict()}
        settings["rules"] = self.rules and self.rules.to_dict()
        del settings["out"]
        write_atomic(path, json.dumps({"format": FORMAT} | settings, indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "TrainConfig":
        root = Node(parse_json(read_text(path, MAX_BYTES), str(path)), str(path))
        root.check_format(FORMAT)
        names = [each.name for each in fields(TrainConfig) if each.name != "out"]
        given = {
            name: node.value for name, node in root.fields("format", "deck", optional=names).items()
        }
        del given["format"]
        given["deck"] = Deck.from_dict(given["deck"], f"{path}: deck")
        try:
            return TrainConfig(out=path.parent, **given)
        except CubistError as error:
            root.refuse(str(error))


def rules_of(config: TrainConfig) -> Rules:
    return as_rules(config.rules, config.neighbours, config.mirrors)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _name(what: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise CubistError(f"{what} must be a name or a path, not {quote(value)}")
    name = os.fspath(value)
    # A path is kept whole, so that the run can be resumed from any folder.
    is_path = isinstance(value, os.PathLike) or (name not in NAMES and os.path.exists(name))
    return os.path.abspath(name) if is_path else name
