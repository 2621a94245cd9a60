"""A training run, from top to bottom."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from cubist_env import CubistError
from cubist_env.checks import quote
from cubist_env.seeds import hash_seed

from ..names import parse
from ..play.folders import claimed
from ..registry import from_weights
from ..solo.games import SoloGames
from ..solo.opponents import most_rows
from ..stats.intervals import Estimate, share
from . import run_folder
from .config import (
    TrainConfig,
    as_config,
    curve_opponent,
    refuse_ambiguous_names,
    rules_of,
    runs_of,
)
from .generators import Generators
from .learner import Learner
from .mean_curve import mean_curve
from .names import settled
from .ppo import PPOLearner
from .run_folder import BEST, CONFIG, LAST, History, Point
from .self_play.master import MasterLearner
from .self_play.value import ValueLearner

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
        return _begin(config, executor, report).folder / LAST
    with _learner(config, executor, None):
        pass  # so that a setting is refused before there is a folder
    with _new_run(config) as folder:
        return _run_seeds(config, folder, executor, report)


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
    config, folder = stored_config(out), Path(out)
    if minutes is not None or steps is not None:
        config = replace(config, minutes=minutes, steps=steps)
    if not config.seeds:
        return _go_on(config, folder, executor, report).folder / LAST
    with claimed(folder):
        config.save(folder / CONFIG)
        return _run_seeds(config, folder, executor, report)


@contextmanager
def _new_run(config: TrainConfig) -> Iterator[Path]:
    folder = run_folder.new_folder(config.out)
    with claimed(folder):
        if (folder / CONFIG).exists():
            raise CubistError(f"{folder}: another run has just taken this folder")
        config.save(folder / CONFIG)
        yield folder


def _begin(config: TrainConfig, executor: Executor | None, report: Report | None) -> History:
    with _learner(config, executor, report) as (learner, report), _new_run(config) as folder:
        return _run(learner, _new_history(config, folder), report)


def _go_on(
    config: TrainConfig, folder: Path, executor: Executor | None, report: Report | None
) -> History:
    # The checkpoint replaces the weights that the run began from, whose file may be gone.
    begun = (
        replace(config, start=folder / LAST)
        if config.start and (folder / LAST).exists()
        else config
    )
    with claimed(folder), _learner(begun, executor, report) as (learner, report):
        history = _new_history(config, folder)
        run_folder.load_checkpoint(learner, history)
        config.save(folder / CONFIG)
        return _run(learner, history, report)


def _new_history(config: TrainConfig, folder: Path) -> History:
    return History(folder, curve_opponent(config), steps_asked=config.steps)


def _run_seeds(
    config: TrainConfig, folder: Path, executor: Executor | None, report: Report | None
) -> Path:
    runs, curves = runs_of(config, folder), []

    def report_of_all(done: int, progress: float, history: History) -> None:
        history.series = folder
        if report:
            report((done + progress) / len(runs), history)

    for done, run in enumerate(runs):
        out, own_report = Path(run.out or ""), partial(report_of_all, done)
        if (out / CONFIG).exists():
            curves.append(_go_on(run, out, executor, own_report).curve)
        else:
            curves.append(_begin(run, executor, own_report).curve)
        mean = _new_history(config, folder)
        mean.curve += mean_curve(curves, "steps" if config.steps else "minutes")
        run_folder.save_curve(mean, _even_share(config), curves)
    return folder


def stored_config(out: str | os.PathLike[str]) -> TrainConfig:
    """The config of a run that is to be resumed."""
    if not isinstance(out, str | os.PathLike):
        raise CubistError(f"out must be the path of a run's folder, not {quote(out)}")
    folder = Path(out)
    if folder.is_file():
        raise CubistError(f"{folder}: this is a file; pass the run's folder, which has {CONFIG}")
    if not (folder / CONFIG).is_file():
        raise CubistError(f"{folder}: there is no run to resume, since it has no {CONFIG}")
    return TrainConfig.load(folder / CONFIG)


def _check_hooks(executor: Any, report: Any) -> None:
    if executor is not None and not hasattr(executor, "submit"):
        raise CubistError(f"executor must be a concurrent.futures.Executor, not {quote(executor)}")
    if report is not None and not callable(report):
        raise CubistError(f"report must be a function of (progress, history), not {quote(report)}")


@contextmanager
def _learner(
    config: TrainConfig, executor: Executor | None, report: Report | None
) -> Iterator[tuple[Learner, Report]]:
    """A learner that is ready, and a report that runs with the caller's random generators."""
    try:
        torch.zeros(1, device=config.device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).split(". ")[0][:200]
        raise CubistError(f"the device {quote(config.device)} cannot be used: {cause}") from None
    if executor and config.method == "ppo":
        raise CubistError("only the value and master methods can send their games elsewhere")
    by_self_play = {"value": ValueLearner, "master": MasterLearner}.get(config.method)
    callers = Generators(config.device)

    def report_to_caller(progress: float, history: History) -> None:
        if report:
            with callers.in_use():
                report(progress, history)

    with ExitStack() as stack:
        stack.callback(callers.restore)
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        learner = by_self_play(config, executor) if by_self_play else PPOLearner(config)
        stack.callback(learner.close)
        torch.set_num_threads(learner.torch_threads)
        # Compiling is not charged to the run, and what cannot play is refused before its folder.
        learner.warm_up()
        _measure(learner, len(config.players), "warm-up")
        yield learner, report_to_caller


def _run(learner: Learner, history: History, report: Report) -> History:
    config, hyper, folder = learner.config, learner.hyper, history.folder

    def progress() -> float:
        done = history.steps / config.steps if config.steps else history.seconds / 60
        return min(done / (config.minutes or 1), 1)

    began = time.monotonic() - history.seconds
    saved, checks = history.seconds, int(progress() * hyper.checks)
    with closing(SummaryWriter(str(folder / "tensorboard"), purge_step=history.steps + 1)) as board:
        board.add_text("config", _config_text(config), history.steps)
        try:
            while progress() < 1:
                report(progress(), history)
                steps, figures = learner.advance(progress())
                history.steps += steps
                history.seconds = time.monotonic() - began
                if checking := int(progress() * hyper.checks) > checks:
                    checks = int(progress() * hyper.checks)
                    figures["win_rate"] = _check(learner, history)
                for name, value in figures.items():
                    board.add_scalar(name, value, history.steps)
                if checking or history.seconds > saved + hyper.checkpoint_seconds:
                    run_folder.save_checkpoint(learner, history)
                    board.flush()
                    saved = history.seconds
            # A run that was stopped during its last check has yet to make it.
            if not history.curve or history.curve[-1].steps < history.steps:
                _check(learner, history)
                run_folder.save_checkpoint(learner, history)
        except KeyboardInterrupt:
            with suppress(OSError):
                run_folder.save_checkpoint(learner, history)
            raise
    report(1.0, history)
    return history


def _config_text(config: TrainConfig) -> str:
    """Indented, so that TensorBoard's Markdown shows it as it is."""
    settings = config.to_dict()
    settings["deck"] = settings["deck"]["name"]
    return "\n".join(f"    {name}: {json.dumps(value)}" for name, value in settings.items())


def _check(learner: Learner, history: History) -> float:
    """Add a point to the curve, and keep the weights if they are the best so far."""
    config = learner.config
    games = max(config.check_games, len(config.players))  # one at least at each table size
    rate = _measure(learner, games, history.steps)
    if all(rate.value >= point.win_rate for point in history.curve):
        learner.weights().save(history.folder / BEST)
    history.curve.append(
        Point(history.seconds / 60, history.steps, games, rate.value, rate.low, rate.high)
    )
    run_folder.save_curve(history, _even_share(config))
    return rate.value


def _even_share(config: TrainConfig) -> float:
    return float(np.mean([1 / players for players in config.players]))


def _measure(learner: Learner, games: int, occasion: object) -> Estimate:
    """The share of wins against the curve's opponent.

    Every check has the same deals, unless the opponent is a user's bot, which could learn them.
    """
    config, weights = learner.config, learner.weights()
    opponent = settled(curve_opponent(config))
    agent = from_weights(weights, "learner", budget=learner.hyper.check_budget)
    purpose = ["check", config.seed, *[occasion] * parse(opponent).is_bot]
    shares = []
    for part, count in enumerate(_parts(games, most_rows([opponent], config.players))):
        table = SoloGames(
            count,
            config.players,
            opponent,
            deck=config.deck,
            rules=rules_of(config),
            threads=learner.threads,
        )
        with closing(table):
            table.reset(hash_seed(*purpose, *[part] * (part > 0)))
            shares.append(table.play_out(agent))
    return share(np.concatenate(shares))


def _parts(games: int, most: int | None) -> list[int]:
    """So many games in nearly equal batches of at most `most`."""
    return [len(part) for part in np.array_split(np.arange(games), -(-games // (most or games)))]
