"""Temperature scaling, so that a value network's chances match real results.

A network that learns from many decks, and cannot tell them apart, is too cautious on some and too
bold on others. One factor on every seat's score, the sharpness (an inverse temperature), corrects
that for one deck. It is fitted on how games really ended, since TD targets are bootstrapped.
"""

import numpy as np

from cubist_env.kernels.structs import Floats

from ...networks.weights import Weights
from ..hyperparameters import Hyperparameters


def refit(
    sharpness: float, samples: list[tuple[Floats, Floats]], hyper: Hyperparameters[int, float]
) -> float:
    """A damped Newton step on the log-loss. A sample is the plain chances and the shares won."""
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
