"""The `value` learner: TD(λ) on the champion's games against itself."""

import copy
from collections import deque
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor, nn

from ..arena.self_play import Examples, SelfPlay
from ..networks.hyperparameters import Hyperparameters
from ..networks.seat_features import SEAT
from ..networks.value import SUMMARY, TOWER_LAYERS
from ..networks.weights import Weights
from ..players.champion import SearchSettings
from .calibration import refit, sharpen
from .config import TrainConfig, rules_of
from .layers import hidden_widths, input_scale, load_weights, run_to_score, to_weights
from .learner import Learner, Tensors, under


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

    def __init__(self, players: int, hyper: Hyperparameters[int, float]) -> None:
        self._hyper, self._size = hyper, hyper.replay_size
        self._features = torch.empty((self._size, players, SEAT.size), dtype=torch.int8)
        self._targets = torch.empty((self._size, players))
        self.added = 0

    def add(self, features: Any, targets: Any) -> None:
        features, targets = features[: self._size], targets[: self._size]
        places = (self.added + torch.arange(len(targets))) % self._size
        self._features[places], self._targets[places] = map(torch.tensor, (features, targets))
        self.added += len(targets)

    def sample(self, device: str) -> tuple[Tensor, Tensor]:
        # Only the newest, since early games say little about later play.
        hyper = self._hyper
        newest = max(int(self.added * hyper.replay_share), min(self.added, hyper.replay_least))
        ages = torch.randint(min(self._size, newest), (hyper.batch_size,))
        places = (self.added - 1 - ages) % self._size
        return self._features[places].to(device), self._targets[places].to(device)


class ValueLearner(Learner):
    """Games for the next round are played while the network learns from this one."""

    def __init__(self, config: TrainConfig, executor: Executor | None = None) -> None:
        super().__init__(config)
        torch.manual_seed(self.seed_for("model"))
        hyper, start = self.hyper, self.starting_weights("value")
        widths = hidden_widths(start) if start else [hyper.width, SUMMARY, hyper.last_width]
        self.module = ValueNetwork(widths).to(config.device)
        if start:
            load_weights(self.module, start)
        self._average = copy.deepcopy(self.module).requires_grad_(False)
        self.optimizer = torch.optim.AdamW(
            self.module.parameters(),
            eps=hyper.adam_eps,
            weight_decay=hyper.weight_decay,
            fused=True,
        )
        self._buffers = {players: _ReplayBuffer(players, hyper) for players in config.players}
        self._own_pool = None if executor else ThreadPoolExecutor(self.threads)
        self._executor: Any = executor or self._own_pool
        self._pending: deque[Future[Examples]] = deque()
        self._sharpness = 1.0
        self.torch_threads = 1  # the cores are busy playing

    def _submit_games(self) -> None:
        config, hyper, weights = self.config, self.hyper, self._plain_weights()
        # A new network knows nothing, so at first the planner's score counts for more.
        fading = 0.0 if config.start else 0.5 ** (self.rounds / hyper.extra_prior_half_life)
        prior = hyper.search_prior + hyper.extra_prior * fading
        for task in range(hyper.tasks):
            number = len(self._pending)
            job = SelfPlay(
                weights=weights,
                settings=SearchSettings(hyper.search_budget, hyper.search_noise, prior),
                games=hyper.games_per_task,
                players=config.players[(self.rounds * hyper.tasks + task) % len(config.players)],
                decks=self.decks(hyper.deck_pool, number),
                rules=rules_of(config),
                seed=self.seed_for(number),
                max_rounds=hyper.max_rounds,
                td_lambda=hyper.td_lambda,
            )
            self._pending.append(self._executor.submit(job))

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self.rounds += 1
        hyper = self.hyper
        while len(self._pending) < 2 * hyper.tasks:
            self._submit_games()
        played = [self._pending.popleft().result() for _ in range(hyper.tasks)]
        for each in played:
            self._buffers[each.targets.shape[1]].add(each.features, each.targets)
        examples = sum(len(each.targets) for each in played)
        # The run's own deck comes last, and it is there that the chances should be right.
        own = [(each.chances[each.on_last_deck], each.shares[each.on_last_deck]) for each in played]
        self._sharpness = refit(self._sharpness, own, hyper)
        buffers = [buffer for buffer in self._buffers.values() if buffer.added]
        left = max(1 - progress, hyper.learning_rate_floor)
        self.set_rate(hyper.learning_rate * left * min(self.rounds / hyper.warmup_rounds, 1))
        batches = max(int(examples * hyper.replay_ratio) // (hyper.batch_size * len(buffers)), 1)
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
        step = max(self.hyper.averaging, self.hyper.early_averaging / self.rounds)
        with torch.no_grad():
            for mean, own in zip(self._average.parameters(), self.module.parameters(), strict=True):
                mean.lerp_(own, step)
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
