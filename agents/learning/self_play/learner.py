"""What the learners by self-play share: tasks on an executor, and a value network to fit."""

import copy
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor, nn

from ...networks.weights import Weights
from ..config import TrainConfig, rules_of
from ..generators import seed_generators
from ..layers import load_weights, to_weights
from ..learner import Learner, Tensors, under
from .calibration import refit, sharpen
from .champion_games import Examples
from .replay import ValueReplay


class SelfPlayLearner(Learner):
    """Games for the next round are played while the networks learn from this one."""

    kind: str  # of its weights

    def __init__(self, config: TrainConfig, executor: Executor | None = None) -> None:
        super().__init__(config)
        seed_generators(self.seed_for("model"), self.config.device)
        self.module = self._new_module().to(config.device)
        self._average = copy.deepcopy(self.module).requires_grad_(False)
        self.optimizer = torch.optim.AdamW(
            self.module.parameters(),
            eps=self.hyper.adam_eps,
            weight_decay=self.hyper.weight_decay,
            fused=True,
        )
        self._replays = {players: ValueReplay(self.hyper) for players in config.players}
        self._own_pool = None if executor else ThreadPoolExecutor(self.threads)
        self._executor: Any = executor or self._own_pool
        self._pending: deque[Future[Any]] = deque()
        self._sharpness = 1.0
        self.torch_threads = 1  # the cores are busy playing

    def _new_module(self) -> nn.Module:
        raise NotImplementedError

    def _task(self, **shared: Any) -> Callable[[], Any]:
        raise NotImplementedError

    def _submit_games(self) -> None:
        config, hyper, weights = self.config, self.hyper, self._plain_weights()
        for task in range(hyper.tasks):
            number = len(self._pending)
            job = self._task(
                weights=weights,
                games=hyper.games_per_task,
                players=config.players[(self.rounds * hyper.tasks + task) % len(config.players)],
                decks=self.decks(hyper.deck_pool, number),
                rules=rules_of(config),
                seed=self.seed_for(number),
                max_rounds=hyper.max_rounds,
                td_lambda=hyper.td_lambda,
            )
            self._pending.append(self._executor.submit(job))

    def _play(self, progress: float) -> list[Any]:
        """Begin a round, and give what its tasks gave."""
        self.rounds += 1
        hyper = self.hyper
        while len(self._pending) < 2 * hyper.tasks:
            self._submit_games()
        left = max(1 - progress, hyper.learning_rate_floor)
        self.set_rate(hyper.learning_rate * left * min(self.rounds / hyper.warmup_rounds, 1))
        return [self._pending.popleft().result() for _ in range(hyper.tasks)]

    def _remember(self, played: list[Examples]) -> tuple[int, int]:
        """Gives the number of examples, and the minibatches that they call for."""
        hyper = self.hyper
        for each in played:
            self._replays[each.targets.shape[1]].add(each.features, each.targets)
        examples = sum(len(each.targets) for each in played)
        # The run's own deck comes last, and it is there that the chances should be right.
        own = [(each.chances[each.on_last_deck], each.shares[each.on_last_deck]) for each in played]
        self._sharpness = refit(self._sharpness, own, hyper)
        sizes = sum(replay.added > 0 for replay in self._replays.values())
        return examples, max(int(examples * hyper.replay_ratio) // (hyper.batch_size * sizes), 1)

    def _value_loss(self, network: nn.Module) -> Tensor:
        losses = []
        for replay in self._replays.values():
            if replay.added:
                features, targets = replay.sample(self.config.device)
                losses.append(-(targets * network(features).log_softmax(1)).sum(1).mean())
        return torch.stack(losses).mean()

    def _descend(self, loss: Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        step = max(self.hyper.averaging, self.hyper.early_averaging / self.rounds)
        with torch.no_grad():
            for mean, own in zip(self._average.parameters(), self.module.parameters(), strict=True):
                mean.lerp_(own, step)

    def _plain_weights(self) -> Weights:
        """Self-play uses these, so that sharpening never feeds back into the targets."""
        return to_weights(self.kind, self._average)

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
        seed_generators(self.seed_for("model"), self.config.device)
        load_weights(self._average, Weights(self.kind, under("average", tensors)))
