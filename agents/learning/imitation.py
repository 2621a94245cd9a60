"""Behaviour cloning: a move scorer imitates another agent, as a start for PPO."""

from collections import deque

import numpy as np
import torch

from cubist_env import BatchEnv

from ..players.follower import Follower
from .buffer import PackedMoves
from .policy import MoveScorerPolicy, Scored, pack_moves

GAMES = 512
STEPS, BATCH, REMEMBERED = 16, 512, 24
BATCHES = 32
OWN_MOVES = 0.1  # so that the policy also learns what to do after its own mistakes


class Imitation:
    def __init__(self, teacher: Follower, batch: BatchEnv, seed: int) -> None:
        self._teacher, self._batch, self._step = teacher, batch, batch.reset(seed)
        self._moves: deque[dict[str, torch.Tensor]] = deque(maxlen=STEPS * REMEMBERED)
        self._labels: deque[torch.Tensor] = deque(maxlen=STEPS * REMEMBERED)

    def train_round(self, policy: MoveScorerPolicy) -> float:
        """Collect the teacher's moves, then fit the recent ones. Gives the mean loss."""
        for _ in range(STEPS):
            self._collect(policy)
        moves = PackedMoves(self._moves, policy.device)
        labels, total = torch.cat(list(self._labels)).to(policy.device), 0.0
        for _ in range(BATCHES):
            chosen = torch.randint(len(labels), (BATCH,), device=policy.device)
            loss = -Scored(policy.scorer, moves.take(chosen)).log_chance_of(labels[chosen]).mean()
            policy.optimizer.zero_grad()
            loss.backward()
            policy.optimizer.step()
            total += loss.item()
        return total / BATCHES

    @torch.no_grad()
    def _collect(self, policy: MoveScorerPolicy) -> None:
        features = torch.from_numpy(self._step.move_features)
        actions = self._teacher.act(self._batch)
        # A move that the mask hides has no row, and so cannot be a label.
        shown = torch.from_numpy(self._step.action_mask[np.arange(len(actions)), actions] != 0)
        self._moves.append(pack_moves(features if shown.all() else features[shown]))
        self._labels.append(torch.tensor(actions)[shown])
        own = np.random.permutation(len(actions))[: 1 + int(OWN_MOVES * len(actions))]
        observations = {"move_features": features[own].to(policy.device)}
        actions[own] = Scored(policy.scorer, observations).choose(False)[0].cpu().numpy()
        self._step = self._batch.step(actions)
