"""Behaviour cloning: a move scorer imitates another agent, as a start for PPO."""

from collections import deque

import numpy as np
import torch

from cubist_env import BatchEnv
from cubist_env.encoding.move_features import MOVE

from ..players.follower import Follower
from .buffer import PackedMoves
from .hyperparameters import Hyperparameters
from .policy import MoveScorerPolicy, Scored
from .shortlist import first_twins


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
        for _ in range(hyper.imitation_batches if len(labels) else 0):
            chosen = torch.randint(len(labels), (hyper.imitation_batch_size,), device=policy.device)
            loss = -Scored(policy.scorer, moves.take(chosen)).log_chance_of(labels[chosen]).mean()
            policy.optimizer.zero_grad()
            loss.backward()
            policy.optimizer.step()
            total += loss.item()
        return total / hyper.imitation_batches

    @torch.no_grad()
    def _collect(self, policy: MoveScorerPolicy) -> None:
        actions = self._teacher.act(self._batch)
        rows, offsets = self._step.move_features, self._step.move_offsets
        assert rows is not None and offsets is not None
        firsts, offered = first_twins(rows, offsets), rows[:, MOVE.entries("action")] @ [1, 128]
        kept = np.flatnonzero(firsts == np.arange(len(rows)))
        counts = np.diff(kept.searchsorted(offsets))
        part = {"rows": torch.from_numpy(rows[kept]), "counts": torch.from_numpy(counts)}
        moves = PackedMoves([part], policy.device)
        # A move that the mask hides has no row to be a label, and a forced one teaches nothing.
        games = np.arange(len(actions)).repeat(np.diff(offsets))
        taught = np.flatnonzero((offered == actions[games]) & (counts[games] > 1))
        self._moves.append(moves.take(torch.from_numpy(games[taught])))
        self._labels.append(torch.from_numpy(offered[firsts[taught]]))
        # The policy makes some moves, so that it also learns what to do after its own mistakes.
        count = 1 + int(self._hyper.imitation_own_moves * len(actions))
        own = np.random.permutation(len(actions))[:count]
        scored = Scored(policy.scorer, moves.take(torch.from_numpy(own)))
        actions[own] = scored.choose(False)[0].cpu().numpy()
        self._step = self._batch.step(actions)
