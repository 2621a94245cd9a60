"""The settings of a training run. It imports little, since `--help` reads it."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from cubist_env.checks import CubistError, quote, whole_number
from cubist_env.declared import (
    Check,
    Option,
    choice,
    options_of,
    positive,
    refuse_unknown,
    settle,
    whole,
)
from cubist_env.formats.decks import Deck, DeckLike, as_deck
from cubist_env.formats.files import Node, parse_json, read_text, write_atomic
from cubist_env.rules.options import OPTIONS, PUBLISHED, Rules, as_rules, changed_options

from ..names import NETWORK_LABEL, parse
from ..play.options import FOLDER, MAX_GAMES, MAX_WORKERS, ConditionOptions, Folder, GameOptions
from .hyperparameters import (
    HYPERPARAMETERS,
    METHODS,
    WIDTHS,
    WITH_NETWORK,
    WITH_START,
    Hyperparameters,
    InForce,
)
from .names import AGENT, AGENT_OR_NONE, AGENTS, NETWORK, Default, as_stored, one_or_more, starts_of

FORMAT, CONFIG = "cubist-run/2", "config.json"
MAX_BYTES = 2_000_000
DEFAULT_MINUTES = 10.0
MAX_KEPT = 1 << 23  # positions in memory, at about a kilobyte each
_AGENTS = ("opponents", "teacher", "start", "check_against", "league_agents")

FORMAT_0_1 = "cubist-run/1"
RULE_KEYS = ("neighbours", "mirrors")  # these stand beside `rules`, and count where they differ


# What a stored run had, for a hyperparameter that it lacks and whose default is another. Release
# 0.1 recorded none. A test holds all its values, and fails if another default changes.
FORMER_VALUES: dict[str, dict[str, Any]] = {
    "ppo": {
        "last_width": 64,
        "deck_shapes": "all",
        "width": 128,
        "learning_rate": 0.0006,
        "batch_size": 1024,
        "num_envs": 512,
        "n_steps": 32,
        "gae_lambda": 0.85,
        "shortlist": 0.0,
        "critic_rounds": 0,
        "imitation_share": 0.3,
        "imitation_learning_rate": 0.003,
        "imitation_envs": 512,
        "imitation_steps": 16,
        "imitation_batches": 32,
        "imitation_batch_size": 512,
        "imitation_memory": 24,
        "league_agents": ("greedy", "planner", "first-planner", "stronger-planner"),
    },
    "value": {"deck_shapes": "all"},
    "master": {
        "seat_features": "master",
        "imitation_rounds": 0,
        "quick_share": 0.0,
        "optimizer": "adamw",
    },
}


def _table_sizes(name: str, value: Any) -> tuple[int, ...]:
    if not one_or_more(value):
        raise CubistError(f"{name} must name at least one table size")
    return tuple(whole_number(name, size, 2, 4) for size in one_or_more(value))


def _typed_sizes(text: str) -> list[int | str]:
    return [int(size) if size.strip().isdecimal() else size for size in text.split(",")]


_SIZES = Check(_table_sizes, parse=_typed_sizes)
_MINUTES = Option(None, positive().or_none(), "How long to train.", shown=f"{DEFAULT_MINUTES:g}")
_STEPS = Option(
    None,
    whole(1).or_none(),
    "Or for how many steps, rounded up to a whole round. A step is a move for `ppo`, a search "
    "for `value`, and an example for `master`.",
)
_OUT = Option(None, FOLDER, "A new or empty folder for the run.", metavar="DIR", shown="runs/run-N")
_WORKERS = Option(None, whole(1, MAX_WORKERS).or_none(), "Cores to use.", shown="all")


@dataclass(kw_only=True, eq=False)
class TrainConfig(Hyperparameters[int | None, float | None]):
    """The settings of a training run. All are keyword arguments, and are checked at once.

    A hyperparameter that is None has the method's own value, and one that the method does not use
    is refused. `to_dict` gives the values in force.

    Raises:
        CubistError: A setting is out of range, or does not go with another.
    """

    out: Folder | None = _OUT.field()
    method: str = Option(
        Default("ppo"),
        choice(*METHODS),
        "Train a policy, a value network, or both for master's search.",
    ).field()
    network: Any = Option(
        None,
        NETWORK,
        "Your own torch module with `priors` and `values`, for the master method, which it "
        "implies. In Python it may also be the module, which is copied, or its class.",
        metavar="FILE.py:CLASS",
    ).field()
    minutes: float | None = _MINUTES.field()
    steps: int | None = _STEPS.field()
    players: Any = Option(2, _SIZES, "A table size, or several.", metavar="N[,N]").field()
    opponents: Any = Option(
        (),
        AGENTS,
        "Whom `ppo` or `master` plays.",
        metavar="AGENT",
        shown="itself, or for ppo a pool",
    ).field()
    teacher: str | None = Option(
        Default("planner"),
        AGENT_OR_NONE,
        "Whom `ppo` or `master` imitates first, or none.",
        metavar="AGENT",
    ).field()
    start: str | os.PathLike[str] | None = Option(
        None,
        AGENT,
        "Weights to begin from, with their widths and no teacher: a file, a run's folder, `ppo`, "
        "`champion` or `master`. The master method also takes POLICY+VALUE, and can widen them.",
        metavar="WEIGHTS",
    ).field()
    deck: DeckLike = options_of(GameOptions)["deck"].field()
    rules: Rules | None = options_of(GameOptions)["rules"].field()
    check_against: str | os.PathLike[str] | None = Option(
        None,
        AGENT,
        "The opponent for the learning curve.",
        metavar="AGENT",
        shown="the first opponent, or planner",
    ).field()
    seed: int = Option(0, whole(0), "With `steps`, the same seed gives the same weights.").field()
    seeds: int | None = Option(
        None,
        whole(1, 1000).or_none(),
        "Make so many whole runs, with the seeds from `seed` on. Each has a folder `seed-N` in "
        "`out`, which also gets their mean curve.",
    ).field()
    device: str = Option(
        "cpu", Check(lambda _, v: str(v)), "Where torch learns, such as `cuda`.", metavar="NAME"
    ).field()
    workers: int | None = _WORKERS.field()

    def __post_init__(self) -> None:
        if self.network is not None and isinstance(self.method, Default):
            self.method = "master"
        vars(self).update(settle(TrainConfig, vars(self)))
        if self.network and self.method != "master":
            raise CubistError(f"the {self.method} method takes no network, which is for master")
        if self.minutes is not None and self.steps is not None:
            raise CubistError("give minutes or steps, not both")
        if self.minutes is None and self.steps is None:
            self.minutes = DEFAULT_MINUTES
        has_teacher = as_stored(self.teacher) not in (None, TrainConfig.teacher)
        if self.method == "value" and (self.opponents or has_teacher):
            what = "opponents" if self.opponents else "teacher"
            raise CubistError(f"the value method learns by self-play, so it takes no {what}")
        for size in self.players:
            as_deck(self.deck).check_players(size)
        _check_hyperparameters(self)

    def __eq__(self, other: object) -> bool:
        """A default is equal to its own value, so a config is equal to what its file gives back."""
        if not isinstance(other, TrainConfig):
            return NotImplemented
        return (self.out, self.to_dict()) == (other.out, other.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """What config.json holds: the settings, and the hyperparameters that the method uses."""
        found: dict[str, Any] = {"format": FORMAT}
        for name, value in vars(self).items():
            if name == "rules":
                found |= {key: getattr(value, key) for key in RULE_KEYS}
                found[name] = None if value == PUBLISHED else value.to_dict()
            elif name not in (*HYPERPARAMETERS, "out", "deck") and (value or name != "network"):
                found[name] = value
        found |= _in_force(self)
        found |= {name: as_stored(found[name]) for name in _AGENTS if name in found}
        return found | {"deck": as_deck(self.deck).to_dict()}  # it is long, so it goes last

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the config as JSON, without `out`."""
        write_atomic(Path(path), json.dumps(self.to_dict(), indent=1) + "\n")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "TrainConfig":
        """Read a run's config.json. A hyperparameter that it lacks has its release's value."""
        root = Node(parse_json(read_text(path, MAX_BYTES), str(path)), str(path))
        stamp = root.entries(100).get("format")
        root.check_format(FORMAT_0_1 if stamp and stamp.word() == FORMAT_0_1 else FORMAT)
        known = {*options_of(TrainConfig), *RULE_KEYS} - {"out"}
        nodes = root.fields("format", "deck", optional=known)
        stored = {name: node.value for name, node in nodes.items() if name != "format"}
        stored["deck"] = Deck.from_dict(stored["deck"], f"{path}: deck")
        if isinstance(stored.get("generated_decks"), bool):
            stored["generated_decks"] = float(stored["generated_decks"])
        if stored.get("network") and not NETWORK_LABEL.fullmatch(str(stored["network"])):
            nodes["network"].refuse("it must be a label, since a run's folder may name no code")
        try:
            beside = Rules(**{name: stored.pop(name) for name in RULE_KEYS if name in stored})
            stored["rules"] = replace(as_rules(stored.get("rules")), **changed_options(beside))
            config = TrainConfig(out=Path(path).parent, **stored)
            old = FORMER_VALUES.get(config.method, {})
            lacking = [name for name in _in_force(config) if stored.get(name) is None]
            return replace(config, **{name: old[name] for name in lacking if name in old})
        except CubistError as error:
            root.refuse(str(error))


class ExploitOptions(GameOptions, total=False):
    minutes: Annotated[float | None, _MINUTES]
    steps: Annotated[int | None, _STEPS]
    start: Annotated[
        str | os.PathLike[str] | None,
        Option(
            Default("grandmaster"),
            AGENT_OR_NONE,
            "The weights to begin from, or none. A policy alone, such as `ppo`, learns by PPO.",
            metavar="WEIGHTS",
        ),
    ]
    games: Annotated[int, Option(1000, whole(1, MAX_GAMES), "Games that measure the result.")]
    players: Annotated[int, Option(2, whole(2, 4), "Seats at the table.")]
    seed: Annotated[int | None, options_of(ConditionOptions)["seed"]]
    out: Annotated[Folder | None, _OUT]
    workers: Annotated[int | None, _WORKERS]


def as_config(config: Any) -> TrainConfig:
    if isinstance(config, Mapping):
        refuse_unknown(config, options_of(TrainConfig))
        return TrainConfig(**config)
    if not isinstance(config, TrainConfig):
        raise CubistError(
            f"config must be a TrainConfig or a dict of its settings, not {quote(config)}; "
            "TrainConfig.load reads a config.json"
        )
    return config


def stored_config(out: Folder) -> TrainConfig:
    """The config of a run that is to be resumed."""
    if not isinstance(out, str | os.PathLike):
        raise CubistError(f"out must be the path of a run's folder, not {quote(out)}")
    folder = Path(out)
    if folder.is_file():
        raise CubistError(f"{folder}: this is a file; pass the run's folder, which has {CONFIG}")
    if not (folder / CONFIG).is_file():
        raise CubistError(f"{folder}: there is no run to resume, since it has no {CONFIG}")
    return TrainConfig.load(folder / CONFIG)


def _check_hyperparameters(config: TrainConfig) -> None:
    method = config.method
    for name, declared in HYPERPARAMETERS.items():
        if getattr(config, name) is None:
            continue
        if method not in declared.defaults:
            other = " or ".join(declared.defaults)
            raise CubistError(f"the {method} method takes no {name}, which is for {other}")
        if config.network and WITH_NETWORK.get(name, True) is None:
            raise CubistError(f"a run with your own network takes no {name}")
        if config.start and name in WIDTHS and method != "master":
            raise CubistError(f"a run takes its {name} from its start, so give only one of them")
    in_force = _in_force(config)
    for names in (
        ("num_envs", "n_steps"),
        ("imitation_envs", "imitation_steps", "imitation_memory"),
        ("tasks", "games_per_task", "max_rounds"),
    ):
        if (kept := math.prod(in_force.get(name, 0) for name in names)) > MAX_KEPT:
            raise CubistError(f"{' times '.join(names)} is {kept:,}, and the limit is {MAX_KEPT:,}")


def _in_force(config: TrainConfig) -> dict[str, Any]:
    found = {}
    changed = WITH_START.get(config.method, {}) | dict.fromkeys(WIDTHS) if config.start else {}
    changed = WITH_NETWORK | changed if config.network else changed
    for name, declared in HYPERPARAMETERS.items():
        own, usual = getattr(config, name), changed.get(name, declared.defaults.get(config.method))
        found[name] = usual if own is None else own
    return {name: value for name, value in found.items() if value is not None}


def hyperparameters_of(config: TrainConfig) -> InForce:
    """The values in force. Those that the run does not use stay None."""
    return Hyperparameters(**_in_force(config))


def curve_opponent(config: TrainConfig) -> str:
    return as_stored(config.check_against or next(iter(config.opponents), "planner"))


def runs_of(config: TrainConfig, folder: Path) -> list[TrainConfig]:
    """The single runs that a config with `seeds` makes in its folder."""
    seeds = range(config.seed, config.seed + (config.seeds or 0))
    return [replace(config, out=folder / f"seed-{n}", seed=n, seeds=None) for n in seeds]


def refuse_ambiguous_names(config: TrainConfig) -> None:
    for setting in _AGENTS:
        for name in one_or_more(getattr(config, setting)):
            if name and not isinstance(name, Default):
                for part in starts_of(name) if setting == "start" else [name]:
                    parse(part).check_unambiguous()


def refuse_changes(stored: TrainConfig, given: Mapping[str, Any]) -> None:
    """The settings that began a run may be given again to resume it, but may change nothing."""
    asked = TrainConfig(**{"method": stored.method, "network": stored.network, **given})
    old, new = (
        each.to_dict() | vars(each.rules) | {"check_against": curve_opponent(each)}
        for each in (stored, asked)
    )
    names = {*given, *(OPTIONS if "rules" in given else ())} - {"rules"}
    changes = [
        "its deck has other cards or another name"
        if name == "deck"
        else f"its {name} is {quote(old.get(name))}, not {quote(new[name])}"
        for name in sorted(names)
        if old.get(name) != new[name]
    ]
    if changes:
        raise CubistError(f"a resumed run keeps its settings: {'; '.join(changes)}")
