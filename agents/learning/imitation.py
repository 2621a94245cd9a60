"""Behaviour cloning: a move scorer imitates another agent, as a start for PPO."""

from collections import deque

import numpy as np
import torch

from cubist_env import BatchEnv

from ..networks.hyperparameters import Hyperparameters
from ..players.follower import Follower
from .buffer import PackedMoves
from .policy import MoveScorerPolicy, Scored, pack_moves


class Imitation:
    def __init__(
        self, teacher: Follower, batch: BatchEnv, seed: int, hyper: Hyperparameters[int, float]
    ) -> None:
        self._teacher, self._batch, self._step = teacher, batch, batch.reset(seed)
        self._hyper, kept = hyper, hyper.imitation_steps * hyper.imitation_memory
        self._moves: deque[dict[str, torch.Tensor]] = deque(maxlen=kept)
        self._labels: deque[torch.Tensor] = deque(maxlen=kept)

    def train_round(self, policy: MoveScorerPolicy) -> float:
        """Collect the teacher's moves, then fit the recent ones. Gives the mean loss."""
        hyper = self._hyper
        for _ in range(hyper.imitation_steps):
            self._collect(policy)
        moves = PackedMoves(self._moves, policy.device)
        labels, total = torch.cat(list(self._labels)).to(policy.device), 0.0
        for _ in range(hyper.imitation_batches):
            chosen = torch.randint(len(labels), (hyper.imitation_batch_size,), device=policy.device)
            loss = -Scored(policy.scorer, moves.take(chosen)).log_chance_of(labels[chosen]).mean()
            policy.optimizer.zero_grad()
            loss.backward()
            policy.optimizer.step()
            total += loss.item()
        return total / hyper.imitation_batches

    @torch.no_grad()
    def _collect(self, policy: MoveScorerPolicy) -> None:
        features = torch.from_numpy(self._step.move_features)
        actions = self._teacher.act(self._batch)
        # A move that the mask hides has no row, and so cannot be a label.
        shown = torch.from_numpy(self._step.action_mask[np.arange(len(actions)), actions] != 0)
        self._moves.append(pack_moves(features if shown.all() else features[shown]))
        self._labels.append(torch.tensor(actions)[shown])
        # The policy makes some moves, so that it also learns what to do after its own mistakes.
        count = 1 + int(self._hyper.imitation_own_moves * len(actions))
        own = np.random.permutation(len(actions))[:count]
        observations = {"move_features": features[own].to(policy.device)}
        actions[own] = Scored(policy.scorer, observations).choose(False)[0].cpu().numpy()
        self._step = self._batch.step(actions)
