"""The moves that are worth a learner's time. Most of its work is for each row that it scores."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from cubist_env.encoding.move_features import MOVE
from cubist_env.kernels.structs import Codes, Ints
from cubist_env.kernels.threads import share_rows

from ..networks.network import Network
from ..networks.policy import score_moves
from .sb3.vec_env import CubistVecEnv

_ACTION = MOVE.entries("action")
_MULTIPLIERS = np.random.default_rng(0).integers(1 << 63, size=1 + MOVE.size // 4) | 1


def first_twins(rows: Codes, offsets: Ints) -> Ints:
    """For each packed row, the first of its game's rows that differ from it only in the action.

    A move scorer gives such twins one score, and as an agent it plays the first.
    """
    features = rows.copy()
    features[:, _ACTION] = 0
    games = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    hashes = features.view(np.int32) @ _MULTIPLIERS[1:] + games * _MULTIPLIERS[0]
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[groups]


class Shortlist(VecEnvWrapper):
    """Takes later twins, and the moves that `network` hardly ever makes, out of packed features."""

    def __init__(self, env: CubistVecEnv, network: Network, least: float, threads: int) -> None:
        super().__init__(env)
        self.network, self._least, self._threads = network, least, threads

    def reset(self) -> Any:
        return self._shorten(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        return self._shorten(observations), rewards, dones, infos

    def _shorten(self, observations: Any) -> Any:
        rows, offsets = observations["move_features"], observations["move_offsets"]
        kept = np.flatnonzero(first_twins(rows, offsets) == np.arange(len(rows)))
        rows, offsets, scores = rows[kept], kept.searchsorted(offsets), np.empty(len(kept))

        def score(first: int, stop: int) -> None:
            scores[first:stop] = score_moves(self.network, rows[first:stop])

        share_rows(score, len(rows), self._threads, least=512)
        best = np.maximum.reduceat(scores, offsets[:-1]).repeat(np.diff(offsets))
        kept = np.flatnonzero(np.exp(scores - best) >= self._least)
        shortened = {"move_features": rows[kept], "move_offsets": kept.searchsorted(offsets)}
        return observations | shortened
