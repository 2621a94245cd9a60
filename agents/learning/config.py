"""The settings of a training run."""

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Deck, Rules
from cubist_env.checks import one_of, positive_number, quote, real_number, suggest, whole_number
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.formats.files import parse_json, read_text, write_atomic
from cubist_env.formats.json_fields import Node
from cubist_env.rules.options import as_rules

from ..names import parse
from ..players.agent import is_agent
from ..players.guided.agent import MAX_BUDGET
from . import release_0_1
from .hyperparameters import DECLARED, METHODS, WITH_START, Hyperparameters
from .names import Default, refuse_ambiguous, starts_of

FORMAT, FORMAT_0_1 = "cubist-run/2", "cubist-run/1"
MAX_BYTES = 2_000_000
DEFAULT_MINUTES = 10.0
MAX_SEEDS = 1000
MAX_KEPT = 1 << 23  # positions in memory, at about a kilobyte each
_FROM_START = ("width", "last_width", "policy_width", "policy_last_width")
_AGENTS = ("opponents", "teacher", "start", "check_against", "league_agents")


def _setting(default: Any, check: Callable[..., Any], *limits: Any) -> Any:
    """A field whose value is `check(name, value, *limits)`. A default of None may stay None."""
    return field(default=default, metadata={"check": check, "limits": limits})


def _listed(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _name(what: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        hint = (
            ": config.json has to name it, so pass what `make` takes, such as 'bot.py:MyBot'"
            if is_agent(value)
            else ""
        )
        raise CubistError(f"{what} must be a name or a path, not {quote(value)}{hint}")
    name = os.fspath(value)
    # A path is kept whole, so that the run can be resumed from any folder.
    is_path = isinstance(value, os.PathLike) or (
        parse(name).kind != "builtin" and os.path.exists(name)
    )
    return os.path.abspath(name) if is_path else name


def _names(what: str, values: Any) -> tuple[str, ...]:
    return () if values is None else tuple(_name(what, each) for each in _listed(values))


def _as_stored(names: Any) -> Any:
    """In config.json a path is whole, so a built-in name needs no prefix."""
    if isinstance(names, tuple):
        return tuple(map(_as_stored, names))
    return names and parse(names).text


def _checked(name: str, value: Any) -> Any:
    kind, limits = DECLARED[name].kind, DECLARED[name].limits
    if kind is tuple:
        return _names(f"each of {name}", value)
    if kind is str:
        return one_of(name, value, limits)
    if name == "generated_decks" and isinstance(value, bool):
        return float(value)
    return (whole_number if kind is int else real_number)(name, value, *limits)


@dataclass(kw_only=True, eq=False)
class TrainConfig(Hyperparameters[int | None, float | None]):
    """The settings of a training run. All are keyword arguments, and are checked at once.

    Besides those below, it takes every hyperparameter that `cubist train --help` lists, under the
    flag's name: `learning_rate=3e-4` for `--learning-rate`. None, the default, stands for the
    method's own value, and one that the method does not use is refused. `to_dict` gives the values
    in force.

    Args:
        out: A new or empty folder for the run. By default `runs/run-N`.
        method: `"ppo"` for a policy, `"value"` for a value network for the champion's search, or
            `"master"` for both of master's networks.
        minutes: How long to train. With neither this nor `steps`, ten minutes.
        steps: How many steps to train for, instead of `minutes`. It is rounded up to the end of
            a round, and the last `history` that `report` gets has the number made.
        players: A table size, or several.
        opponents: Whom `ppo` plays: agents' names or files. With none, a league.
        teacher: Whom `ppo` imitates first, unless it has a `start`. None for nobody.
        start: Weights to begin from: a file, a run's folder, `"ppo"`, `"champion"` or `"master"`.
            The master method also takes a policy and a value network, as in `"ppo+champion"`.
        deck: A `Deck`, a deck file or a shipped deck's name.
        generated_decks: The share of games that are played on generated decks, from 0 to 1.
        neighbours: Short for that option of `rules`.
        mirrors: Short for that option of `rules`.
        rules: The rule options.
        width: Units in the first hidden layer. A run with a `start` has that one's, which only
            the master method can widen.
        check_games: Games for each point of the learning curve.
        check_against: The curve's opponent. By default the first of `opponents`, or `"planner"`.
        seed: With `steps`, the same seed gives the same weights.
        seeds: Make so many runs, one after another, with the seeds from `seed` on. Each has the
            whole length, and a folder `seed-N` in `out`, which also gets their mean curve.
        device: Torch's device, such as `"cuda"`.
        workers: Threads. By default one a core.

    Raises:
        CubistError: A setting is out of range, or does not go with another.
    """

    out: str | os.PathLike[str] | None = None
    method: str = _setting("ppo", one_of, METHODS)
    minutes: float | None = _setting(None, positive_number)
    steps: int | None = _setting(None, whole_number, 1)
    players: Any = 2
    opponents: Any = field(default_factory=tuple)
    teacher: str | None = Default("planner")
    start: str | os.PathLike[str] | None = _setting(None, _name)
    deck: DeckLike = None
    neighbours: str = "all"
    mirrors: bool = False
    rules: Rules | None = None
    check_against: str | os.PathLike[str] | None = _setting(None, _name)
    seed: int = _setting(0, whole_number, 0)
    seeds: int | None = _setting(None, whole_number, 1, MAX_SEEDS)
    device: str = "cpu"
    workers: int | None = _setting(None, whole_number, 1, 1024)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, check = getattr(self, each.name), each.metadata.get("check")
            if check and not (value is None and each.default is None):
                setattr(self, each.name, check(each.name, value, *each.metadata["limits"]))
        self._check_hyperparameters()
        if not isinstance(self.out, str | os.PathLike | None):
            raise CubistError(f"out must be the path of a folder, not {quote(self.out)}")
        if self.minutes is not None and self.steps is not None:
            raise CubistError("give minutes or steps, not both")
        if self.minutes is None and self.steps is None:
            self.minutes = DEFAULT_MINUTES
        self.players = tuple(whole_number("players", size, 2, 4) for size in _listed(self.players))
        self.opponents = _names("an opponent", self.opponents)
        self.teacher = None if self.teacher is None else _name("teacher", self.teacher)
        if not self.players:
            raise CubistError("players must name at least one table size")
        has_teacher = _as_stored(self.teacher) not in (None, TrainConfig.teacher)
        if self.method != "ppo" and (self.opponents or has_teacher):
            what = "opponents" if self.opponents else "teacher"
            raise CubistError(
                f"the {self.method} method learns by self-play, so it takes no {what}"
            )
        self.deck = deck = as_deck(self.deck)
        for size in self.players:
            deck.check_players(size)
        in_force = rules_of(self)
        self.neighbours, self.mirrors = in_force.neighbours, in_force.mirrors
        self.rules = None if self.rules is None else in_force
        self.device = str(self.device)

    def _check_hyperparameters(self) -> None:
        for name, declared in DECLARED.items():
            if getattr(self, name) is None and getattr(Hyperparameters, name) is None:
                continue
            setattr(self, name, _checked(name, getattr(self, name)))
            if self.method not in declared.defaults:
                other = " or ".join(declared.defaults)
                raise CubistError(f"the {self.method} method takes no {name}, which is for {other}")
            if self.start and name in _FROM_START and self.method != "master":
                raise CubistError(
                    f"a run takes its {name} from its start, so give only one of them"
                )
        in_force = _hyperparameters(self)
        if self.method == "master":
            whole_number("master's check_budget", in_force["check_budget"], 1, MAX_BUDGET)
        for names in (
            ("num_envs", "n_steps"),
            ("imitation_envs", "imitation_steps", "imitation_memory"),
            ("tasks", "games_per_task", "max_rounds"),
        ):
            if (kept := math.prod(in_force.get(name, 0) for name in names)) > MAX_KEPT:
                product = " times ".join(names)
                raise CubistError(f"{product} is {kept:,}, and the limit is {MAX_KEPT:,}")

    def __eq__(self, other: object) -> bool:
        """A default is equal to its own value, so a config is equal to what its file gives back."""
        if not isinstance(other, TrainConfig):
            return NotImplemented
        return (self.out, self.to_dict()) == (other.out, other.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """What config.json holds: the settings, and the hyperparameters that the method uses."""
        names = [each.name for each in fields(self) if each.name not in (*DECLARED, "out")]
        settings = {name: getattr(self, name) for name in names} | _hyperparameters(self)
        settings["rules"] = self.rules and self.rules.to_dict()
        settings |= {name: _as_stored(settings[name]) for name in _AGENTS if name in settings}
        del settings["deck"]  # it is long, so it goes last
        return {"format": FORMAT} | settings | {"deck": as_deck(self.deck).to_dict()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the config as JSON, without `out`."""
        write_atomic(Path(path), json.dumps(self.to_dict(), indent=1) + "\n")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "TrainConfig":
        """Read a run's config.json. A hyperparameter that it lacks has release 0.1's value."""
        root = Node(parse_json(read_text(path, MAX_BYTES), str(path)), str(path))
        stamp = root.entries(100).get("format")
        root.check_format(FORMAT_0_1 if stamp and stamp.word() == FORMAT_0_1 else FORMAT)
        names = [each.name for each in fields(TrainConfig) if each.name != "out"]
        given = {
            name: node.value for name, node in root.fields("format", "deck", optional=names).items()
        }
        del given["format"]
        given["deck"] = Deck.from_dict(given["deck"], f"{path}: deck")
        try:
            config = TrainConfig(out=Path(path).parent, **given)
            old = release_0_1.HYPERPARAMETERS.get(config.method, {})
            lacking = [name for name in _hyperparameters(config) if given.get(name) is None]
            return replace(config, **{name: old[name] for name in lacking if name in old})
        except CubistError as error:
            root.refuse(str(error))


def as_config(config: Any) -> TrainConfig:
    if isinstance(config, Mapping):
        names = [each.name for each in fields(TrainConfig)]
        for name in config:
            if name not in names:
                raise CubistError(f"there is no setting {quote(name)}{suggest(name, names)}")
        return TrainConfig(**config)
    if not isinstance(config, TrainConfig):
        raise CubistError(
            f"config must be a TrainConfig or a dict of its settings, not {quote(config)}; "
            "TrainConfig.load reads a config.json"
        )
    return config


def _hyperparameters(config: TrainConfig) -> dict[str, Any]:
    defaults = {
        name: declared.defaults[config.method]
        for name, declared in DECLARED.items()
        if config.method in declared.defaults
        and not (config.start and name in _FROM_START and getattr(config, name) is None)
    } | (WITH_START.get(config.method, {}) if config.start else {})
    return {
        name: default if (own := getattr(config, name)) is None else own
        for name, default in defaults.items()
    }


def hyperparameters_of(config: TrainConfig) -> Hyperparameters[int, float]:
    """The values in force. Those that the run does not use stay None."""
    return Hyperparameters(**_hyperparameters(config))


def curve_opponent(config: TrainConfig) -> str:
    return _as_stored(config.check_against or next(iter(config.opponents), "planner"))


def refuse_ambiguous_names(config: TrainConfig) -> None:
    for setting in _AGENTS:
        for name in filter(None, _listed(getattr(config, setting))):
            for part in starts_of(name) if setting == "start" else [name]:
                refuse_ambiguous(part)


def runs_of(config: TrainConfig, folder: str | os.PathLike[str]) -> list[TrainConfig]:
    """The single runs that a config with `seeds` makes in its folder."""
    seeds = range(config.seed, config.seed + (config.seeds or 0))
    return [replace(config, out=Path(folder, f"seed-{n}"), seed=n, seeds=None) for n in seeds]


def rules_of(config: TrainConfig) -> Rules:
    return as_rules(config.rules, config.neighbours, config.mirrors)
