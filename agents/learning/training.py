"""A training run, from top to bottom.

`_loop` asks a `Learner` for one round after another, and between them measures it and saves a
checkpoint. A round of the `ppo` method is in ppo.py, and one of `value` or `master` in self_play/.
"""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter

from cubist_env import CubistError
from cubist_env.checks import quote
from cubist_env.formats.files import write_atomic

from ..names import RUN_WEIGHTS
from ..networks.weights import read_stamped, stamped_bytes
from ..play.folders import check_empty, new_run
from .config import CONFIG, TrainConfig, as_config, refuse_ambiguous_names, runs_of, stored_config
from .curve import History, Point, mean_curve, measure, save_curve
from .learner import Generators, Learner
from .ppo import PPOLearner
from .self_play.methods import MasterLearner, ValueLearner

FORMAT = "cubist-checkpoint/1"
CHECKPOINT, BEST = "checkpoint.safetensors", "best.safetensors"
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
    _check_hooks(executor, report)
    refuse_ambiguous_names(config)
    if not config.seeds:
        return _run(config, executor, report, is_new=True).folder / RUN_WEIGHTS
    with _learner(config, executor):
        pass  # so that a setting is refused before there is a folder
    return _run_seeds(config, executor, report, is_new=True)


def resume(
    out: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    steps: int | None = None,
    executor: Executor | None = None,
    report: Report | None = None,
) -> Path:
    """Continue a run from its last checkpoint, with the settings in its config.json.

    Args:
        out: The run's folder. If it has `seeds`, each run is finished in turn.
        minutes: A new total length for the run, counting the time already trained.
        steps: A new total in steps, instead of `minutes`.
        executor: As for `train`.
        report: As for `train`.

    Returns:
        What `train` returns.

    Raises:
        CubistError: The folder holds no run, another process is training in it, or its
            checkpoint does not fit its config.json.
    """
    _check_hooks(executor, report)
    config = stored_config(out)
    if minutes is not None or steps is not None:
        config = replace(config, minutes=minutes, steps=steps)
    if not config.seeds:
        return _run(config, executor, report, is_new=False).folder / RUN_WEIGHTS
    return _run_seeds(config, executor, report, is_new=False)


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
    rate = measure(learner, games, history.steps)
    if all(rate.value >= point.win_rate for point in history.curve):
        learner.weights().save(history.folder / BEST)
    history.curve.append(
        Point(history.seconds / 60, history.steps, games, rate.value, rate.low, rate.high)
    )
    save_curve(history.folder, config, history.curve)
    return rate.value


def _run(
    config: TrainConfig, executor: Executor | None, report: Report | None, is_new: bool
) -> History:
    """Make one run, or go on with it, in its folder."""
    # The checkpoint replaces the weights that the run began from, whose file may be gone.
    last = Path(config.out or "", RUN_WEIGHTS)
    begun = replace(config, start=last) if config.start and not is_new and last.exists() else config
    with _learner(begun, executor) as (learner, callers), _folder(config, is_new) as folder:
        history = History(folder, config)
        _load_checkpoint(learner, history)
        config.save(folder / CONFIG)

        def tell(progress: float, history: History) -> None:
            if report:
                with callers.in_use():
                    report(progress, history)

        try:
            _loop(learner, history, tell)
        except KeyboardInterrupt:
            with suppress(OSError):
                _save_checkpoint(learner, history)
            raise
        tell(1.0, history)
    return history


def _run_seeds(
    config: TrainConfig, executor: Executor | None, report: Report | None, is_new: bool
) -> Path:
    def report_of_all(done: int, progress: float, history: History) -> None:
        history.series = folder
        if report:
            report((done + progress) / len(runs), history)

    with _folder(config, is_new) as folder:
        config.save(folder / CONFIG)
        runs, curves = runs_of(config, folder), []
        for done, run in enumerate(runs):
            is_begun = Path(run.out or "", CONFIG).exists()
            curves.append(_run(run, executor, partial(report_of_all, done), not is_begun).curve)
            mean = mean_curve(curves, "steps" if config.steps else "minutes")
            save_curve(folder, config, mean, curves)
    return folder


def _folder(config: TrainConfig, is_new: bool) -> AbstractContextManager[Path]:
    def check(folder: Path) -> None:
        if is_new:
            hint = ", or add --resume to go on with the run in it" * (folder / CONFIG).exists()
            check_empty(folder, hint)

    return new_run(None if config.out is None else Path(config.out), "run", check)


@contextmanager
def _learner(
    config: TrainConfig, executor: Executor | None
) -> Iterator[tuple[Learner, Generators]]:
    """A learner that is ready, and the caller's random generators, which it leaves alone."""
    try:
        torch.zeros(1, device=config.device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).split(". ")[0][:200]
        raise CubistError(f"the device {quote(config.device)} cannot be used: {cause}") from None
    if executor and config.method == "ppo":
        raise CubistError("only the value and master methods can send their games elsewhere")
    by_self_play = {"value": ValueLearner, "master": MasterLearner}.get(config.method)
    with ExitStack() as stack:
        stack.callback((callers := Generators(config.device)).swap)
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        learner = by_self_play(config, executor) if by_self_play else PPOLearner(config)
        stack.callback(learner.close)
        torch.set_num_threads(learner.torch_threads)
        # Compiling is not charged to the run, and what cannot play is refused before its folder.
        learner.warm_up()
        measure(learner, len(config.players), "warm-up")
        yield learner, callers


def _save_checkpoint(learner: Learner, history: History) -> None:
    folder, (tensors, notes) = history.folder, learner.state()
    curve = [asdict(point) for point in history.curve]
    done = {"seconds": history.seconds, "steps": history.steps, "curve": curve}
    stamp = {"format": FORMAT, "learner": json.dumps(notes), "history": json.dumps(done)}
    write_atomic(folder / CHECKPOINT, stamped_bytes(stamp, tensors))
    learner.weights().save(folder / RUN_WEIGHTS)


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
    stamp, tensors = read_stamped(path, FORMAT, path.stat().st_size)
    try:
        learner.restore(tensors, json.loads(stamp["learner"]))
        saved = json.loads(stamp["history"])
        history.curve = [Point(**point) for point in saved["curve"]]
        history.seconds, history.steps = float(saved["seconds"]), int(saved["steps"])
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        cause = str(error).splitlines()[-1].strip()
        raise CubistError(f"{path}: it does not fit the run's {CONFIG} ({cause})") from None
    # The run may have been killed between the two files.
    learner.weights().save(history.folder / RUN_WEIGHTS)


def _check_hooks(executor: Any, report: Any) -> None:
    if executor is not None and not hasattr(executor, "submit"):
        raise CubistError(f"executor must be a concurrent.futures.Executor, not {quote(executor)}")
    if report is not None and not callable(report):
        raise CubistError(f"report must be a function of (progress, history), not {quote(report)}")


def _config_text(config: TrainConfig) -> str:
    """Indented, so that TensorBoard's Markdown shows it as it is."""
    settings = config.to_dict()
    settings["deck"] = settings["deck"]["name"]
    return "\n".join(f"    {name}: {json.dumps(value)}" for name, value in settings.items())
