"""A run's checkpoint: its learner's state and its history, in one safetensors file."""

import json
from dataclasses import asdict

from cubist_env import CubistError
from cubist_env.formats.files import write_atomic

from ..names import RUN_WEIGHTS
from ..networks.weights import read_stamped, stamped_bytes
from .config import CONFIG
from .curve import History, Point
from .learner import Learner

FORMAT, CHECKPOINT = "cubist-checkpoint/1", "checkpoint.safetensors"


def save_checkpoint(learner: Learner, history: History) -> None:
    folder, (tensors, notes) = history.folder, learner.state()
    curve = [asdict(point) for point in history.curve]
    done = {"seconds": history.seconds, "steps": history.steps, "curve": curve}
    stamp = {"format": FORMAT, "learner": json.dumps(notes), "history": json.dumps(done)}
    write_atomic(folder / CHECKPOINT, stamped_bytes(stamp, tensors))
    learner.weights().save(folder / RUN_WEIGHTS)


def load_checkpoint(learner: Learner, history: History) -> None:
    path = history.folder / CHECKPOINT
    if not path.exists():
        if (history.folder / RUN_WEIGHTS).exists():
            raise CubistError(
                f"{path}: it is missing, so the run cannot go on. To train on from its weights, "
                f"begin a new run with --start {history.folder}"
            )
        return  # the run is new, or stopped before its first one
    # It grows with the widths and the league, whose ranges are its only limit.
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
