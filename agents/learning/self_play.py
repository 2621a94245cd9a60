"""The `value` method, which learns by self-play. search_games.py plays the games.

In each round the search plays against itself, its positions go to a replay buffer with their TD(λ)
targets, and the networks descend on minibatches. The search then uses a running mean of them.
"""

import copy
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor, nn

from cubist_env.rules.options import Rules, as_rules

from ..names import parse
from ..networks.seat_features import SEAT
from ..networks.value import SUMMARY
from ..networks.weights import Weights
from ..play.workers import ProcessPool
from ..players.scored.champion import SearchSettings
from ..solo.opponents import most_rows
from .calibration import refit, sharpen
from .config import TrainConfig
from .learner import Learner, Tensors, as_torch, under
from .networks import (
    ValueNetwork,
    hidden_widths,
    load_weights,
    to_weights,
)
from .replay import ReplayBuffer
from .search_games import Examples, SelfPlayTask, play_champion
from .soap import Soap


class ValueLearner(Learner):
    """TD(λ) on the games of a search that only a value network guides."""

    kind = "value"  # of its weights

    def __init__(self, config: TrainConfig, executor: Executor | None = None) -> None:
        super().__init__(config)
        self.seed_model()
        self.module = self.new_module().to(config.device)
        self._average = copy.deepcopy(self.module).requires_grad_(False)
        settings: Any = {"eps": self.hyper.adam_eps, "weight_decay": self.hyper.weight_decay}
        if self.hyper.optimizer == "soap":
            self.optimizer = Soap(self.module, **settings)
        else:
            self.optimizer = torch.optim.AdamW(self.module.parameters(), fused=True, **settings)
        self._replays = {players: ReplayBuffer(self.hyper) for players in config.players}
        is_alone = executor or self.threads == 1
        # A user's code holds the GIL, and may share state between its games.
        is_users = config.network or any(parse(name).is_bot for name in config.opponents)
        pool = ProcessPool if is_users else ThreadPoolExecutor
        self._own_pool = None if is_alone else pool(self.threads)
        self._executor = executor or self._own_pool
        self._pending: deque[Callable[[], Examples]] = deque()
        self._futures: WeakSet[Future[Examples]] = WeakSet()
        self._sharpness = 1.0
        self.torch_threads = 1  # the cores are busy playing

    def new_module(self) -> nn.Module:
        hyper, start = self.hyper, self.starting_networks("value").get("value")
        widths = hidden_widths(start) if start else [hyper.width, SUMMARY, hyper.last_width]
        network = ValueNetwork(widths, SEAT)
        if start:
            load_weights(network, start)
        return network

    def job(self, task: SelfPlayTask) -> Callable[[], Examples]:
        """What plays a task's games. It may be pickled."""
        hyper = self.hyper
        # A new network knows nothing, so at first the planner's score counts for more.
        fading = 0.0 if self.config.start else 0.5 ** (self.rounds / hyper.extra_prior_half_life)
        prior = hyper.search_prior + hyper.extra_prior * fading
        settings = SearchSettings(hyper.search_budget, hyper.search_noise, prior)
        return partial(play_champion, task, settings)

    def losses(self, played: list[Examples], batches: int) -> Iterator[dict[str, Tensor]]:
        """Those of each minibatch, by name."""
        for _ in range(batches):
            yield {"value_loss": self.value_loss(self.module)}

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self.rounds += 1
        hyper, played = self.hyper, self._self_play()
        for each in played:
            self._replays[each.targets.shape[1]].add(*each[:2])
        # The run's own deck comes last, and it is there that the chances should be right.
        own = [(each.chances[each.on_last_deck], each.shares[each.on_last_deck]) for each in played]
        if hyper.calibration_step:
            self._sharpness = refit(self._sharpness, own, hyper)

        left = max(1 - progress, hyper.learning_rate_floor)
        self.set_rate(hyper.learning_rate * left * min(self.rounds / hyper.warmup_rounds, 1))
        examples = sum(len(each.targets) for each in played)
        batches = max(int(examples * hyper.replay_ratio) // self._batch_size(), 1)
        figures = defaultdict(float, sharpness=self._sharpness)
        for losses in self.losses(played, batches):
            self._descend(torch.stack(list(losses.values())).sum())
            for name, loss in losses.items():
                figures[name] += loss.item() / batches
        return examples, figures

    def _self_play(self) -> list[Examples]:
        """This round's games. The next round's are played while the networks learn from these."""
        config, hyper, weights = self.config, self.hyper, self._plain_weights()
        most = most_rows([*config.opponents, config.teacher], config.players)  # of a program
        games = min(hyper.games_per_task, max(most // self.threads, 1)) if most else None
        for number in range(len(self._pending), 2 * hyper.tasks):
            turn = self.rounds * hyper.tasks + number % hyper.tasks
            decks = self.decks(hyper.deck_pool, number)
            task = SelfPlayTask(
                weights=weights,
                games=games or hyper.games_per_task,
                players=config.players[turn % len(config.players)],
                decks=decks,
                rules=self.rules(len(decks), number),
                seed=self.seed_for(number),
                max_rounds=hyper.max_rounds,
                td_lambda=hyper.td_lambda,
            )
            job = self.job(task)
            if self._executor:
                self._futures.add(future := self._executor.submit(job))
                job = future.result
            self._pending.append(job)
        return [self._pending.popleft()() for _ in range(hyper.tasks)]

    def rules(self, count: int, *purpose: object) -> list[Rules]:
        """For each of so many decks."""
        return [as_rules(self.config.rules)] * count

    def _batch_size(self) -> int:
        return self.hyper.batch_size * sum(replay.added > 0 for replay in self._replays.values())

    def value_loss(self, network: nn.Module) -> Tensor:
        """The cross-entropy with the targets. Each table size has its share of the minibatch."""
        losses, added = [], sum(replay.added for replay in self._replays.values())
        for replay in self._replays.values():
            if rows := math.ceil(self._batch_size() * replay.added / added):
                features, targets = replay.sample(rows)
                logs = self.scores(network, features).log_softmax(1)
                losses.append(-(torch.from_numpy(targets).to(logs.device) * logs).sum(1))
        return torch.cat(losses).mean()

    def scores(self, network: nn.Module, features: Any) -> Tensor:
        """Each seat's, for some rows of a replay buffer."""
        return network(torch.from_numpy(features).to(self.config.device))

    def _descend(self, loss: Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        step = max(self.hyper.averaging, self.hyper.early_averaging / self.rounds)
        with torch.no_grad():
            for mean, own in zip(self._average.parameters(), self.module.parameters(), strict=True):
                mean.lerp_(own, step)
            for kept, buffer in zip(self._average.buffers(), self.module.buffers(), strict=True):
                kept.copy_(buffer)

    def _plain_weights(self) -> Weights:
        """Self-play uses these, so that sharpening never feeds back into the targets."""
        return to_weights(self.kind, self._average)

    def weights(self) -> Weights:
        return sharpen(self._plain_weights(), self._sharpness)

    def close(self) -> None:
        for future in self._futures:
            future.cancel()
        if self._own_pool:
            self._own_pool.__exit__(None, None, None)

    def state(self) -> tuple[Tensors, dict[str, Any]]:
        tensors, notes = super().state()
        tensors |= {f"average/{name}": part for name, part in self._plain_weights().tensors.items()}
        return tensors, notes | {"sharpness": self._sharpness}

    def restore(self, tensors: Tensors, notes: dict[str, Any]) -> None:
        super().restore(tensors, notes)
        self._sharpness = float(notes.get("sharpness", 1))
        self._average.load_state_dict(as_torch(under("average", tensors)))
