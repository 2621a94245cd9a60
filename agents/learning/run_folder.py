"""A run's folder: its config, weights, checkpoint and learning curve."""

import io
import json
import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, field, fields
from itertools import count
from pathlib import Path
from typing import Any

from cubist_env import CubistError
from cubist_env.formats.files import write_atomic

from ..networks.weights import Weights, read_stamped, stamped_bytes
from ..play.folders import LOCK
from ..reports import csv_text, label, new_plot
from .layers import hidden_widths
from .learner import Learner, Tensors, under

FORMAT = "cubist-checkpoint/1"
CONFIG, CHECKPOINT = "config.json", "checkpoint.safetensors"
LAST, BEST = "policy.safetensors", "best.safetensors"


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
class History:
    """How a run has gone so far."""

    folder: Path
    opponent: str  # whom the curve is measured against
    seconds: float = 0.0
    steps: int = 0
    curve: list[Point] = field(default_factory=list)
    steps_asked: int | None = None
    series: Path | None = None  # the folder of all the seeds, if this run is one of several


def new_folder(out: str | os.PathLike[str] | None) -> Path:
    """Make the folder for a new run. One that holds anything is never used."""
    if out is None:
        for number in count(1):
            try:
                os.makedirs(folder := Path("runs", f"run-{number}"))
            except FileExistsError:
                continue
            return folder
    folder = Path(out or ".")
    if folder.exists() and (not folder.is_dir() or not all(map(_is_leftover, folder.iterdir()))):
        hint = ", or add --resume to go on with the run in it" * (folder / CONFIG).exists()
        raise CubistError(f"{folder}: this is not an empty folder; choose another{hint}")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _is_leftover(path: Path) -> bool:
    """Whether a run that was killed before it wrote its config could have left this."""
    return path.name == LOCK or path.match(".*.tmp")


def save_checkpoint(learner: Learner, history: History) -> None:
    folder, (tensors, notes) = history.folder, learner.state()
    curve = [asdict(point) for point in history.curve]
    done = {"seconds": history.seconds, "steps": history.steps, "curve": curve}
    stamp = {"format": FORMAT, "learner": json.dumps(notes), "history": json.dumps(done)}
    write_atomic(folder / CHECKPOINT, stamped_bytes(stamp, tensors))
    learner.weights().save(folder / LAST)


def _check_fit(learner: Learner, tensors: Tensors) -> None:
    """Name a setting that was changed in config.json, and that the checkpoint's shapes rest on."""
    hyper, module = learner.hyper, under("module", tensors)
    by_self_play = "value" if under("average", tensors) else "ppo"
    method = "master" if "value.input_scale" in module else by_self_play
    saved_and_asked: dict[str, tuple[Any, Any]] = {"method": (method, learner.config.method)}
    for prefix, kind in (("", "value"), ("policy_", "policy"))[: 1 + (method == "master")]:
        widths = hidden_widths(Weights(method, module).part(kind))
        for name, saved in ((f"{prefix}width", widths[0]), (f"{prefix}last_width", widths[-1])):
            saved_and_asked[name] = saved, getattr(hyper, name)
    if "league/edge" in tensors:
        versions = len({name.split("/")[0] for name in under("league", tensors)}) - 1
        agents = tensors["league/edge"].size - versions
        saved_and_asked["league_versions"] = versions, hyper.league_versions
        saved_and_asked["the number of league_agents"] = agents, len(hyper.league_agents or ())
    for name, (saved, asked) in saved_and_asked.items():
        if asked is not None and saved != asked:
            raise ValueError(f"{name} is {saved} in the checkpoint and {asked} in the config")


def load_checkpoint(learner: Learner, history: History) -> None:
    path = history.folder / CHECKPOINT
    if not path.exists():
        if (history.folder / LAST).exists():
            raise CubistError(
                f"{path}: it is missing, so the run cannot go on. To train on from its weights, "
                f"begin a new run with --start {history.folder}"
            )
        return  # the run stopped before its first one
    # It grows with the widths and the league, whose ranges are its only limit.
    stamp, tensors = read_stamped(path, FORMAT, path.stat().st_size)
    try:
        _check_fit(learner, tensors)
        learner.restore(tensors, json.loads(stamp["learner"]))
        saved = json.loads(stamp["history"])
        history.curve = [Point(**point) for point in saved["curve"]]
        history.seconds, history.steps = float(saved["seconds"]), int(saved["steps"])
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        cause = str(error).splitlines()[-1].strip()
        raise CubistError(f"{path}: it does not fit the run's {CONFIG} ({cause})") from None
    # The run may have been killed between the two files.
    learner.weights().save(history.folder / LAST)


def save_curve(history: History, even: float, runs: Sequence[Sequence[Point]] = ()) -> None:
    """Write a curve's table and picture. If it is the mean of `runs`, they are drawn behind it."""
    folder, curve, opponent = history.folder, history.curve, history.opponent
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
