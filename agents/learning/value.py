"""The `value` learner: TD(λ) on the champion's games against itself."""

import copy
from collections import deque
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor, nn

from ..arena.self_play import Examples, SelfPlay
from ..networks.seat_features import SEAT
from ..networks.value import SUMMARY, TOWER_LAYERS
from ..networks.weights import Weights
from ..players.champion import SearchSettings
from .calibration import refit, sharpen
from .config import TrainConfig, rules_of
from .layers import hidden_widths, input_scale, load_weights, run_to_score, to_weights
from .learner import Learner, Tensors, under

WIDTHS = (256, SUMMARY, 64)
TASKS, GAMES_A_TASK, DECKS_A_TASK = 6, 32, 4
BUDGET, NOISE = 160, 0.03
MEMORY = 300_000  # examples kept for each table size
BATCH, REUSE = 256, 4
RATE = 1.5e-3
AVERAGING = 0.01  # the weights that play are a running mean of those that learn
PRIOR_ROUNDS = 40  # a new network relies on the planner's score for about this long


class ValueNetwork(nn.Module):
    input_scale: Tensor

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.register_buffer("input_scale", input_scale(SEAT))
        inputs = [SEAT.size, *widths]
        inputs[TOWER_LAYERS] *= 2
        self.layers = nn.ModuleList(map(nn.Linear, inputs, [*widths, 1]))

    def forward(self, features: Tensor) -> Tensor:
        """From (positions, players, features) to each seat's score."""
        towers = features * self.input_scale
        for index in range(TOWER_LAYERS):
            towers = torch.relu_(self.layers[index](towers))
        strongest = towers.roll(1, 1)
        for distance in range(2, towers.shape[1]):
            strongest = torch.maximum(strongest, towers.roll(distance, 1))
        return run_to_score(list(self.layers)[TOWER_LAYERS:], torch.cat([towers, strongest], 2))


class _ReplayBuffer:
    """The latest examples of one table size."""

    def __init__(self, players: int) -> None:
        self._features = torch.empty((MEMORY, players, SEAT.size), dtype=torch.int8)
        self._targets = torch.empty((MEMORY, players))
        self.added = 0

    def add(self, features: Any, targets: Any) -> None:
        places = (self.added + torch.arange(len(targets))) % MEMORY
        self._features[places], self._targets[places] = map(torch.tensor, (features, targets))
        self.added += len(targets)

    def sample(self, device: str) -> tuple[Tensor, Tensor]:
        # The newest half at most, since early games say little about later play.
        recent = min(MEMORY, max(self.added // 2, min(self.added, 20_000)))
        places = (self.added - 1 - torch.randint(recent, (BATCH,))) % MEMORY
        return self._features[places].to(device), self._targets[places].to(device)


class ValueLearner(Learner):
    """Games for the next round are played while the network learns from this one."""

    def __init__(self, config: TrainConfig, executor: Executor | None = None) -> None:
        super().__init__(config)
        torch.manual_seed(self.seed_for("model"))
        start = self.starting_weights("value")
        widths = hidden_widths(start) if start else [config.width or WIDTHS[0], *WIDTHS[1:]]
        self.module = ValueNetwork(widths).to(config.device)
        if start:
            load_weights(self.module, start)
        self._average = copy.deepcopy(self.module).requires_grad_(False)
        self.optimizer = torch.optim.AdamW(self.module.parameters(), weight_decay=0.02, fused=True)
        self._buffers = {players: _ReplayBuffer(players) for players in config.players}
        self._own_pool = None if executor else ThreadPoolExecutor(self.threads)
        self._executor: Any = executor or self._own_pool
        self._pending: deque[Future[Examples]] = deque()
        self._sharpness = 1.0
        self.torch_threads = 1  # the cores are busy playing

    def _submit_games(self) -> None:
        config, weights = self.config, self._plain_weights()
        extra_prior = 0.0 if config.start else 0.5 ** (8 * self.rounds / PRIOR_ROUNDS - 1)
        settings = SearchSettings(BUDGET, NOISE, prior=SearchSettings.prior + extra_prior)
        for task in range(TASKS):
            number = len(self._pending)
            players = config.players[(self.rounds * TASKS + task) % len(config.players)]
            rules = self.decks(DECKS_A_TASK, number), rules_of(config)
            job = SelfPlay(weights, settings, GAMES_A_TASK, players, *rules, self.seed_for(number))
            self._pending.append(self._executor.submit(job))

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self.rounds += 1
        while len(self._pending) < 2 * TASKS:
            self._submit_games()
        played = [self._pending.popleft().result() for _ in range(TASKS)]
        for each in played:
            self._buffers[each.targets.shape[1]].add(each.features, each.targets)
        examples = sum(len(each.targets) for each in played)
        # The run's own deck comes last, and it is there that the chances should be right.
        own = [(each.chances[each.on_last_deck], each.shares[each.on_last_deck]) for each in played]
        self._sharpness = refit(self._sharpness, own)
        buffers = [buffer for buffer in self._buffers.values() if buffer.added]
        self.set_rate(RATE * max(1 - progress, 0.02) * min(self.rounds / 3, 1))
        batches = max(examples * REUSE // (BATCH * len(buffers)), 1)
        loss = sum(self._learn(buffers) for _ in range(batches)) / batches
        return examples, {"value_loss": loss, "sharpness": self._sharpness}

    def _learn(self, buffers: list[_ReplayBuffer]) -> float:
        losses = []
        for buffer in buffers:
            features, targets = buffer.sample(self.config.device)
            losses.append(-(targets * self.module(features).log_softmax(1)).sum(1).mean())
        loss = torch.stack(losses).mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        with torch.no_grad():
            for mean, own in zip(self._average.parameters(), self.module.parameters(), strict=True):
                mean.lerp_(own, max(AVERAGING, 0.2 / self.rounds))
        return loss.item()

    def _plain_weights(self) -> Weights:
        """Self-play uses these, so that sharpening never feeds back into the targets."""
        return to_weights("value", self._average)

    def weights(self) -> Weights:
        return sharpen(self._plain_weights(), self._sharpness)

    def close(self) -> None:
        for future in self._pending:
            future.cancel()
        if self._own_pool:
            self._own_pool.shutdown()

    def state(self) -> tuple[Tensors, dict[str, Any]]:
        tensors, notes = super().state()
        tensors |= {f"average/{name}": part for name, part in self._plain_weights().tensors.items()}
        return tensors, notes | {"sharpness": self._sharpness}

    def restore(self, tensors: Tensors, notes: dict[str, Any]) -> None:
        super().restore(tensors, notes)
        self._sharpness = float(notes.get("sharpness", 1))
        torch.manual_seed(self.seed_for("model"))
        load_weights(self._average, Weights("value", under("average", tensors)))
