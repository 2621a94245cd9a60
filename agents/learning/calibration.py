"""Making a value network's chances as bold as its games bear out."""

import numpy as np

from cubist_env.kernels.structs import Floats

from ..networks.weights import Weights
from .hyperparameters import InForce


def refit(sharpness: float, samples: list[tuple[Floats, Floats]], hyper: InForce) -> float:
    """Temperature scaling, by a damped Newton step on the log-loss of (chances, shares won).

    A network that cannot tell its decks apart is too cautious on some and too bold on others. One
    factor on every score, the sharpness, corrects that for one deck. It is fitted on how games
    really ended, since TD targets are bootstrapped.
    """
    slope = curvature = 0.0
    for chances, shares in samples:
        scores = np.log(chances)
        sharpened = chances**sharpness / (chances**sharpness).sum(axis=1, keepdims=True)
        spread = scores - (sharpened * scores).sum(axis=1, keepdims=True)
        slope += (shares * spread).sum()
        curvature += (sharpened * spread**2).sum()
    newton = np.clip(slope / (curvature + 1e-9), -1, 1)
    moved = sharpness + hyper.calibration_step * newton
    return float(np.clip(moved, hyper.min_sharpness, hyper.max_sharpness))


def sharpen(weights: Weights, sharpness: float) -> Weights:
    prefix = "value." if weights.kind == "master" else ""
    last = f"{prefix}layers.{len(weights.part('value').layers()) - 1}.weight"
    return Weights(weights.kind, weights.tensors | {last: weights.tensors[last] * sharpness})
