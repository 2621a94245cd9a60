"""A policy in numpy that answers many games in one call. Try it:

cubist check-bot examples/bots/batched.py:Batched
cubist evaluate examples/bots/batched.py:Batched greedy

It scores each move by a weighted sum of its features. Put your own network in `score`.
"""

import numpy as np

from cubist_env import States, cubist_v0

# Rough guesses, not trained. docs/reference/encoding.md says what each feature means.
WEIGHTS = {
    "result": 1000.0,
    "points": 50.0,
    "first_promise": 1.0,
    "second_promise": 0.5,
    "first_missing": -2.0,
    "dead_dice": -5.0,
    "held": 0.5,
}


def score(features: np.ndarray) -> np.ndarray:
    """From (moves, 64) features to (moves,) scores."""
    fields = cubist_v0.split(features)
    return sum(weight * fields[name].astype(np.float32) for name, weight in WEIGHTS.items())


class Batched:
    def act_batch(self, states: States) -> np.ndarray:
        """An action for each row. The moves of all the rows are scored together."""
        rows, actions, features = states.move_features("sensible")
        # Sort the moves by row and then by falling score, and take each row's first.
        order = np.lexsort((-score(features), rows))
        return actions[order[np.searchsorted(rows, np.arange(len(states)))]]
