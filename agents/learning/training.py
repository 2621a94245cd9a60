"""A training run, from top to bottom.

`_loop` asks a `Learner` for one round after another, and between them measures it and saves a
checkpoint. A round of `ppo` is in ppo.py, and one of `value` or `master` in self_play.py.
"""

import io
import json
import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, astuple, dataclass, field, fields, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter

from cubist_env import CubistError
from cubist_env.checks import quote
from cubist_env.declared import options_of
from cubist_env.formats.files import write_atomic

from ..names import RUN_WEIGHTS
from ..networks.weights import read_stamped, stamped_bytes
from ..play.folders import check_empty, new_run
from ..play.options import WorkerOptions
from ..reports import csv_text, label, new_plot
from ..stats import mean_of_runs, share_interval
from .config import (
    CONFIG,
    TrainConfig,
    as_config,
    curve_opponent,
    refuse_ambiguous_names,
    runs_of,
    stored_config,
)
from .expert_iteration import MasterLearner
from .learner import Learner, generators_on
from .own_network import NetworkLearner
from .ppo import PPOLearner
from .self_play import ValueLearner

FORMAT = "cubist-checkpoint/1"
CHECKPOINT, BEST = "checkpoint.safetensors", "best.safetensors"
QUANTISED = "quantised.safetensors"
_BY_SELF_PLAY = {"value": ValueLearner, "master": MasterLearner}


@dataclass
class Point:
    """A measurement on the learning curve."""

    minutes: float
    steps: int
    games: int
    win_rate: float
    low: float
    high: float


@dataclass
class MeanPoint(Point):
    """The mean of one point of each run. `games` are those of all the runs."""

    runs: int


@dataclass
class History:
    """How a run has gone so far."""

    folder: Path
    config: TrainConfig
    seconds: float = 0.0
    steps: int = 0
    curve: list[Point] = field(default_factory=list)
    series: Path | None = None  # the folder of all the seeds, if this run is one of several


Report = Callable[[float, History], None]


def train(
    config: TrainConfig | Mapping[str, Any],
    *,
    executor: Executor | None = None,
    report: Report | None = None,
) -> Path:
    """Train a network, and save the run in a new folder.

    Args:
        config: The run's settings: a `TrainConfig`, or a dict of its arguments.
        executor: A `concurrent.futures.Executor` to play the games of `value` or `master`, such
            as a Dask client's. By default they are played on this machine's threads.
        report: Called before each round and at the end, as `report(progress, history)`.
            `progress` goes from 0 to 1, and `history` has `steps`, `seconds` and `curve`. With
            `seeds`, the progress is of all the runs, and the history of the one in hand.

    Returns:
        The path of the last weights, which `make` and `evaluate` take as an agent. With `seeds`,
        the folder that holds the runs, each of whose own folders is an agent.

    Raises:
        CubistError: A setting cannot be used, or the folder is not empty.
    """
    config = as_config(config)
    refuse_ambiguous_names(config)
    return _carry_out(config, executor, report, is_new=True)


def resume(
    out: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    steps: int | None = None,
    network: Any = None,
    executor: Executor | None = None,
    report: Report | None = None,
) -> Path:
    """Continue a run from its last checkpoint, with the settings in its config.json.

    `executor`, `report` and the result are those of `train`.

    Args:
        out: The run's folder. If it has `seeds`, each run is finished in turn.
        minutes: A new total length for the run, counting the time already trained.
        steps: A new total in steps, instead of `minutes`.
        network: The run's own network, as `TrainConfig` takes it, if another user began the run.

    Raises:
        CubistError: The folder holds no run, another process is training in it, or its
            checkpoint does not fit its config.json.
    """
    config = stored_config(out)
    if minutes is not None or steps is not None:
        config = replace(config, minutes=minutes, steps=steps)
    if network is not None:
        if not config.network:
            raise CubistError(f"{out}: this run has no network of a user's own, so it takes none")
        config = replace(config, network=network)
    return _carry_out(config, executor, report, is_new=False)


def _carry_out(
    config: TrainConfig, executor: Executor | None, report: Report | None, is_new: bool
) -> Path:
    """The run has the global generators to itself. `report` finds them as the caller left them."""
    options_of(WorkerOptions)["executor"].check.read("executor", executor)
    if executor and config.method not in _BY_SELF_PLAY:
        raise CubistError("only the value and master methods can send their games elsewhere")
    if report is not None and not callable(report):
        raise CubistError(f"report must be a function of (progress, history), not {quote(report)}")
    callers = generators_on(config.device)

    def tell(progress: float, history: History) -> None:
        nonlocal callers
        if report:
            with generators_on(config.device):
                callers.close()
                try:
                    report(progress, history)
                finally:
                    callers = generators_on(config.device)

    try:
        if config.seeds:
            return _run_seeds(config, executor, tell, is_new)
        return _run(config, executor, tell, is_new).folder / RUN_WEIGHTS
    finally:
        callers.close()


def _run_seeds(
    config: TrainConfig, executor: Executor | None, report: Report, is_new: bool
) -> Path:
    def report_of_all(done: int, progress: float, history: History) -> None:
        history.series = folder
        report((done + progress) / len(runs), history)

    if is_new:
        with _learner(config, executor):
            pass  # so that a setting is refused before there is a folder
    with _folder(config, is_new) as folder:
        config.save(folder / CONFIG)
        runs, curves = runs_of(config, folder), []
        for done, run in enumerate(runs):
            is_begun = Path(run.out or "", CONFIG).exists()
            curves.append(_run(run, executor, partial(report_of_all, done), not is_begun).curve)
            mean = mean_curve(curves, "steps" if config.steps else "minutes")
            save_curve(folder, config, mean, curves)
    return folder


def _run(config: TrainConfig, executor: Executor | None, report: Report, is_new: bool) -> History:
    """Make one run, or go on with it, in its folder."""
    # The checkpoint replaces the weights that the run began from, whose file may be gone.
    last = Path(config.out or "", RUN_WEIGHTS)
    begun = replace(config, start=last) if config.start and not is_new and last.exists() else config
    with _learner(begun, executor) as learner, _folder(config, is_new) as folder:
        history = History(folder, config)
        _load_checkpoint(learner, history)
        config.save(folder / CONFIG)
        try:
            _loop(learner, history, report)
        except KeyboardInterrupt:
            with suppress(OSError):
                _save_checkpoint(learner, history)
            raise
        report(1.0, history)
    return history


def _folder(config: TrainConfig, is_new: bool) -> AbstractContextManager[Path]:
    def check(folder: Path) -> None:
        if is_new:
            hint = ", or add --resume to go on with the run in it" * (folder / CONFIG).exists()
            check_empty(folder, hint)

    return new_run(None if config.out is None else Path(config.out), "run", check)


@contextmanager
def _learner(config: TrainConfig, executor: Executor | None) -> Iterator[Learner]:
    by_self_play = NetworkLearner if config.network else _BY_SELF_PLAY.get(config.method)
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        learner = by_self_play(config, executor) if by_self_play else PPOLearner(config)
        stack.callback(learner.close)
        torch.set_num_threads(learner.torch_threads)
        # Compiling is not charged to the run, and what cannot play is refused before its folder.
        learner.warm_up()
        learner.measure(len(config.players), "warm-up")
        yield learner


def _loop(learner: Learner, history: History, report: Report) -> None:
    config, hyper = history.config, learner.hyper

    def progress() -> float:
        done = history.steps / config.steps if config.steps else history.seconds / 60
        return min(done / (config.minutes or 1), 1)

    began = time.monotonic() - history.seconds
    saved, checks = history.seconds, int(progress() * hyper.checks)
    log = SummaryWriter(str(history.folder / "tensorboard"), purge_step=history.steps + 1)
    with closing(log):
        log.add_text("config", _config_text(config), history.steps)
        while progress() < 1:
            report(progress(), history)
            steps, figures = learner.advance(progress())
            history.steps += steps
            history.seconds = time.monotonic() - began
            if checking := int(progress() * hyper.checks) > checks:
                checks = int(progress() * hyper.checks)
                figures["win_rate"] = _check(learner, history)
            for name, value in figures.items():
                log.add_scalar(name, value, history.steps)
            if checking or history.seconds > saved + hyper.checkpoint_seconds:
                _save_checkpoint(learner, history)
                log.flush()
                saved = history.seconds
    # A run that was stopped during its last check has yet to make it.
    if not history.curve or history.curve[-1].steps < history.steps:
        _check(learner, history)
        _save_checkpoint(learner, history)


def _check(learner: Learner, history: History) -> float:
    """Add a point to the curve, and keep the weights if they are the best so far."""
    config = learner.config
    games = max(config.check_games, len(config.players))  # one at least at each table size
    rate = learner.measure(games, history.steps)
    if all(rate.value >= point.win_rate for point in history.curve):
        learner.to_save().save(history.folder / BEST)
    history.curve.append(
        Point(history.seconds / 60, history.steps, games, rate.value, rate.low, rate.high)
    )
    save_curve(history.folder, config, history.curve)
    return rate.value


def _save_checkpoint(learner: Learner, history: History) -> None:
    folder, (tensors, notes) = history.folder, learner.state()
    curve = [asdict(point) for point in history.curve]
    done = {"seconds": history.seconds, "steps": history.steps, "curve": curve}
    stamp = {"format": FORMAT, "learner": json.dumps(notes), "history": json.dumps(done)}
    write_atomic(folder / CHECKPOINT, stamped_bytes(stamp, tensors))
    _save_weights(learner, folder)


def _save_weights(learner: Learner, folder: Path) -> None:
    (weights := learner.to_save()).save(folder / RUN_WEIGHTS)
    if not learner.config.network:
        weights.quantised().save(folder / QUANTISED)


def _load_checkpoint(learner: Learner, history: History) -> None:
    path = history.folder / CHECKPOINT
    if not path.exists():
        if (history.folder / RUN_WEIGHTS).exists():
            raise CubistError(
                f"{path}: it is missing, so the run cannot go on. To train on from its weights, "
                f"begin a new run with --start {history.folder}"
            )
        return  # the run is new, or stopped before its first one
    # It grows with the widths and the opponent pool, whose ranges are its only limit.
    stamp, tensors = read_stamped(path, [FORMAT], path.stat().st_size)
    try:
        learner.restore(tensors, json.loads(stamp["learner"]))
        saved = json.loads(stamp["history"])
        history.curve = [Point(**point) for point in saved["curve"]]
        history.seconds, history.steps = float(saved["seconds"]), int(saved["steps"])
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        cause = str(error).splitlines()[-1].strip()
        raise CubistError(f"{path}: it does not fit the run's {CONFIG} ({cause})") from None
    # The run may have been killed between the two files.
    _save_weights(learner, history.folder)


def _config_text(config: TrainConfig) -> str:
    """Indented, so that TensorBoard's Markdown shows it as it is."""
    settings = config.to_dict()
    settings["deck"] = settings["deck"]["name"]
    return "\n".join(f"    {name}: {json.dumps(value)}" for name, value in settings.items())


def mean_curve(curves: Sequence[Sequence[Point]], by: str) -> list[MeanPoint]:
    """For each point of the shortest curve, the mean of each run's nearest in `steps` or `minutes`.

    A round may span several checks, so runs need not have the same number of points.
    """
    place = attrgetter(by)

    def nearest(curve: Sequence[Point], point: Point) -> Point:
        return min(curve, key=lambda other: abs(place(other) - place(point)))

    return [_mean([nearest(curve, point) for curve in curves]) for point in min(curves, key=len)]


def _mean(points: Sequence[Point]) -> MeanPoint:
    rates, games = [point.win_rate for point in points], sum(point.games for point in points)
    # The curves do not say which wins were shared, and whole wins vary the most.
    pooled = share_interval(rate := fmean(rates), games, games * rate * (1 - rate))
    found = mean_of_runs(rates, pooled)
    minutes, steps = fmean(each.minutes for each in points), fmean(each.steps for each in points)
    return MeanPoint(minutes, round(steps), games, found.value, found.low, found.high, len(points))


def save_curve(
    folder: Path, config: TrainConfig, curve: Sequence[Point], runs: Sequence[Sequence[Point]] = ()
) -> None:
    """Write a curve's table and picture. If it is the mean of `runs`, they are drawn behind it."""
    opponent, even = curve_opponent(config), fmean(1 / players for players in config.players)
    header = [column.name for column in fields(curve[0])]
    _show(folder / "curve.csv", csv_text(header, map(astuple, curve)))
    axes: Any = new_plot()
    for number, run in enumerate(runs):
        minutes, _, _, rates, *_ = zip(*map(astuple, run), strict=True)
        axes.plot(minutes, rates, "C0", alpha=0.4, linewidth=0.7, label=None if number else "a run")
    minutes, _, _, rates, lows, highs, *_ = zip(*map(astuple, curve), strict=True)
    axes.fill_between(minutes, lows, highs, alpha=0.2, label="95% interval")
    axes.plot(minutes, rates, marker="o", label=f"the mean of {len(runs)}" if runs else None)
    axes.axhline(even, color="grey", linestyle=":", label="an even share")
    axes.set(xlabel="minutes", ylabel=f"share of wins against {label(opponent)}", ylim=(0, 1))
    axes.legend()
    axes.figure.savefig(picture := io.BytesIO(), format="png", dpi=100)
    _show(folder / "curve.png", picture.getvalue())


def _show(path: Path, data: str | bytes) -> None:
    """Write a file that only informs. The checkpoint has the whole curve, so nothing is lost."""
    try:
        write_atomic(path, data)
    except OSError as error:
        logging.getLogger(__name__).warning("%s was not updated: %s", path, error.strerror)
