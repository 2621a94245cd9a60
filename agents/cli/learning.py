"""`cubist train` and `exploit`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cubist_env.checks import CubistError, printable

from .. import learning
from ..extras import require
from ..learning.config import (
    ExploitOptions,
    TrainConfig,
    curve_opponent,
    refuse_changes,
    runs_of,
    stored_config,
)
from ..play.options import GameOptions, WorkerOptions
from .flags import AGENT_FORMS, command, flags
from .output import json_flag, progress_bar, show


@command(first=["method", "minutes", "steps", "out", "resume"], note=AGENT_FORMS)
@flags(GameOptions)  # so that they come before the hyperparameters
@flags(TrainConfig, without=["deck", "rules"])
@flags(WorkerOptions, without=["workers"])
@click.option("--resume", is_flag=True, help="Go on with the run in --out.")
def train(resume: bool, executor: Any = None, **given: Any) -> None:
    """Train an agent, and save its weights in a run's folder.

    Ctrl+C stops the run, and --resume goes on from its last checkpoint. A round is one cycle of
    playing and then learning, of about a second.
    """
    from ..play.compiling import compiling_ahead

    with compiling_ahead("planner"), reporting() as report:
        if not resume:
            config = TrainConfig(**given)
            path = learning.train(config, executor=executor, report=report)
        elif out := given.pop("out", None):
            anew = {name: given.pop(name, None) for name in ("minutes", "steps", "network")}
            refuse_changes(config := stored_config(out), given)
            path = learning.resume(out, executor=executor, report=report, **anew)
        else:
            raise CubistError("--resume needs --out, the folder of the run")
    rival = "builtin:" * Path("planner").exists() + "planner"
    if runs := " ".join(str(run.out) for run in runs_of(config, path)):
        _say(f"Saved the runs and their curve in {path}. To measure: cubist benchmark {runs}")
    else:
        _say(f"Saved {path}. To measure it: cubist evaluate {path} {rival}")


def _say(text: str) -> None:
    print(printable(text), flush=True)


@contextmanager
def reporting() -> Iterator[Callable[..., None]]:
    """A run's `report`, which moves the progress bar and prints each point of the curve."""
    shown: Any = None  # the history as it was at the last call

    def report(progress: float, history: Any) -> None:
        nonlocal shown
        if shown is None or shown.folder != history.folder:
            shown = replace(history, curve=[])
            if history.series:
                _say(f"{history.folder}:")
        opponent = curve_opponent(history.config)
        for point in history.curve[len(shown.curve) :]:
            _say(
                f"{point.minutes:6.1f} min {point.steps:>12,} steps   wins {point.win_rate:4.0%} "
                f"({point.low:.0%} to {point.high:.0%}) of {point.games} against {opponent}"
            )
        if (asked := history.config.steps) and shown.steps < asked < history.steps:
            _say(
                f"--steps {asked:,} was rounded up by {history.steps - asked:,}, to "
                f"{history.steps:,}, since a run ends with a whole round."
            )
        shown = replace(history, curve=list(history.curve))
        wins = f", wins {history.curve[-1].win_rate:.0%}" if history.curve else ""
        bar(progress, 1, f"{history.steps:,} steps{wins}")

    try:
        with progress_bar() as bar:
            yield report
    except KeyboardInterrupt:
        if shown:
            _say(f"Stopped. To go on: cubist train --resume --out {shown.series or shown.folder}")
        raise


@command(first=["minutes", "steps", "games", "out", "json"], note=AGENT_FORMS)
@click.argument("bot")
@flags(ExploitOptions)
@json_flag("cubist-exploit")
def exploit(bot: str, json: Path | None, **given: Any) -> None:
    """Train an agent to beat one bot, and show how often it does.

    That is a lower bound on the bot's weakness: more training may find more. BOT is any agent.
    """
    require("train")
    from ..learning.exploiting import exploit

    with reporting() as report:
        result = exploit(bot, report=report, **given)
    show(result, json)
