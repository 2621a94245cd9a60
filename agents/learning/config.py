"""The settings of a training run."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Deck, Rules
from cubist_env.arguments import one_of, positive_number, real_number, whole_number
from cubist_env.engine import as_rules
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.formats.files import parse_json, read_text, write_atomic
from cubist_env.formats.json_fields import Node
from cubist_env.messages import quote

from ..registry import NAMES

FORMAT = "cubist-run/1"
MAX_BYTES = 2_000_000
DEFAULT_MINUTES = 10.0


def _setting(default: Any, check: Callable[..., Any], *limits: Any) -> Any:
    """A field whose value is `check(name, value, *limits)`. A default of None may stay None."""
    return field(default=default, metadata={"check": check, "limits": limits})


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _name(what: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise CubistError(f"{what} must be a name or a path, not {quote(value)}")
    name = os.fspath(value)
    # A path is kept whole, so that the run can be resumed from any folder.
    is_path = isinstance(value, os.PathLike) or (name not in NAMES and os.path.exists(name))
    return os.path.abspath(name) if is_path else name


def _share(name: str, value: Any) -> float:
    return real_number(name, float(value) if isinstance(value, bool) else value, 0, 1)


@dataclass(kw_only=True)
class TrainConfig:
    """The settings of a training run. All are keyword arguments, and are checked at once.

    Args:
        out: A new or empty folder for the run. By default `runs/run-N`.
        method: `"ppo"` for a policy, or `"value"` for a value network for the search.
        minutes: How long to train. With neither this nor `steps`, ten minutes.
        steps: How many steps to train for, instead of `minutes`.
        players: A table size, or several.
        opponents: Whom `ppo` plays: agents' names or files. With none, a league.
        teacher: Whom `ppo` imitates first, unless it has a `start`. None for nobody.
        start: Weights to begin from: a file, a run's folder, `"ppo"` or `"champion"`.
        deck: A `Deck`, a deck file or a shipped deck's name.
        generated_decks: The share of games that are played on generated decks, from 0 to 1.
        neighbours: Short for that option of `rules`.
        mirrors: Short for that option of `rules`.
        rules: The rule options.
        width: Units in the first hidden layer. By default 128 for `ppo` and 256 for `value`.
        check_games: Games for each point of the learning curve.
        seed: With `steps`, the same seed gives the same weights.
        device: Torch's device, such as `"cuda"`.
        workers: Threads. By default one a core.

    Raises:
        CubistError: A setting is out of range, or does not go with another.
    """

    out: str | os.PathLike[str] | None = None
    method: str = _setting("ppo", one_of, ("ppo", "value"))
    minutes: float | None = _setting(None, positive_number)
    steps: int | None = _setting(None, whole_number, 1)
    players: Any = 2
    opponents: Any = field(default_factory=tuple)
    teacher: str | None = "planner"
    start: str | os.PathLike[str] | None = _setting(None, _name)
    deck: DeckLike = None
    generated_decks: float = _setting(0.0, _share)
    neighbours: str = "all"
    mirrors: bool = False
    rules: Rules | None = None
    width: int | None = _setting(None, whole_number, 16, 1024)
    check_games: int = _setting(200, whole_number, 1, 1_000_000)
    seed: int = _setting(0, whole_number, 0)
    device: str = "cpu"
    workers: int | None = _setting(None, whole_number, 1, 1024)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, check = getattr(self, each.name), each.metadata.get("check")
            if check and not (value is None and each.default is None):
                setattr(self, each.name, check(each.name, value, *each.metadata["limits"]))
        if self.minutes is not None and self.steps is not None:
            raise CubistError("give minutes or steps, not both")
        if self.minutes is None and self.steps is None:
            self.minutes = DEFAULT_MINUTES
        self.players = tuple(whole_number("players", size, 2, 4) for size in _listed(self.players))
        self.opponents = tuple(_name("an opponent", each) for each in _listed(self.opponents))
        self.teacher = None if self.teacher is None else _name("teacher", self.teacher)
        if not self.players:
            raise CubistError("players must name at least one table size")
        if self.opponents and self.method == "value":
            raise CubistError("the value method learns by self-play, so it takes no opponents")
        if self.method == "value" and self.teacher not in (None, TrainConfig.teacher):
            raise CubistError("the value method learns by self-play, so it takes no teacher")
        if self.start and self.width is not None:
            raise CubistError("a run takes its width from its start, so give only one of them")
        self.deck = deck = as_deck(self.deck)
        for size in self.players:
            deck.check_players(size)
        in_force = rules_of(self)
        self.neighbours, self.mirrors = in_force.neighbours, in_force.mirrors
        self.rules = None if self.rules is None else in_force
        self.device = str(self.device)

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
