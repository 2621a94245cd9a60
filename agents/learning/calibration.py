"""Temperature scaling, so that a value network's chances match real results.

A network that learns from many decks, and cannot tell them apart, is too cautious on some and too
bold on others. One factor on every seat's score, the sharpness (an inverse temperature), corrects
that for one deck. It is fitted on how games really ended, since TD targets are bootstrapped.
"""

import numpy as np

from cubist_env.engine import Floats

from ..networks.weights import Weights

STEP = 0.02  # of the way to each fit, so that the factor rests on about a hundred rounds
LEAST, MOST = 0.5, 2.0


def refit(sharpness: float, samples: list[tuple[Floats, Floats]]) -> float:
    """A damped Newton step on the log-loss. A sample is the plain chances and the shares won."""
    slope = curvature = 0.0
    for chances, shares in samples:
        scores = np.log(chances)
        sharpened = chances**sharpness / (chances**sharpness).sum(axis=1, keepdims=True)
        spread = scores - (sharpened * scores).sum(axis=1, keepdims=True)
        slope += (shares * spread).sum()
        curvature += (sharpened * spread**2).sum()
    newton = np.clip(slope / (curvature + 1e-9), -1, 1)
    return float(np.clip(sharpness + STEP * newton, LEAST, MOST))


def sharpen(weights: Weights, sharpness: float) -> Weights:
    last = f"layers.{len(weights.layers()) - 1}.weight"
    return Weights(weights.kind, weights.tensors | {last: weights.tensors[last] * sharpness})
