"""The `value` and `master` methods, which learn by self-play. search_games.py plays the games.

In each round the search plays against itself, its positions go to a replay buffer with their TD(λ)
targets, and the networks descend on minibatches. The search then uses a running mean of them.
"""

import copy
import math
import random
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor, nn

from cubist_env import States
from cubist_env.checks import CubistError, whole_number
from cubist_env.kernels.structs import Codes, Floats
from cubist_env.rules.options import OPTIONS, Rules, as_rules

from ..names import parse
from ..networks.grandmaster_features import GRANDMASTER_SEAT
from ..networks.master_features import MASTER_SEAT
from ..networks.quantised import MAX_WIDTH
from ..networks.seat_features import SEAT
from ..networks.value import SUMMARY
from ..networks.weights import Weights
from ..play.workers import ProcessPool
from ..players.guided.master import MAX_BUDGET, GuidedSettings
from ..players.scored.champion import SearchSettings
from ..solo.opponents import as_opponent, most_rows
from .config import TrainConfig
from .hyperparameters import HYPERPARAMETERS, InForce
from .learner import Learner, Tensors, as_torch, under
from .networks import (
    MoveScorer,
    ValueNetwork,
    hidden_widths,
    load_weights,
    scores_of,
    standardise,
    to_weights,
)
from .packing import PackedMoves, places
from .policy import NEVER
from .search_games import Examples, Searching, SelfPlayTask, play_champion, play_master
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


class MasterLearner(ValueLearner):
    """Expert iteration: the policy learns the search's choices, and the values its results."""

    kind = "master"

    def warm_up(self) -> None:
        whole_number("master's check_budget", self.hyper.check_budget, 1, MAX_BUDGET)
        for name in self.config.opponents:
            as_opponent(parse(name).pinned)

    def new_module(self) -> nn.Module:
        hyper, started = self.hyper, self.starting_networks()
        policy_widths = _widths(started.get("policy"), hyper, "policy_width", "policy_last_width")
        first, *later = _widths(started.get("value"), hyper, "width", "last_width")
        policy = MoveScorer(policy_widths)
        del policy.critic
        fields = MASTER_SEAT if hyper.seat_features == "master" else GRANDMASTER_SEAT
        if "value" in started and len(started["value"].tensors["input_scale"]) > fields.size:
            raise CubistError("the start reads grandmaster's seat_features, and cannot drop them")
        value = ValueNetwork([first, *([] if "value" in started else [SUMMARY]), *later], fields)
        self._policy, self._value = policy, value
        module = nn.ModuleDict({"policy": policy, "value": value})
        for kind, weights in started.items():
            load_weights(module[kind], weights)
        return module

    def job(self, task: SelfPlayTask) -> Callable[[], Examples]:
        searching = self.searching(task)
        if searching.teacher:  # for so few rounds that the values are no use to their own targets
            task = replace(task, td_lambda=1.0)
        return partial(play_master, task, searching)

    def searching(self, task: SelfPlayTask) -> Searching:
        config, hyper = self.config, self.hyper
        full = GuidedSettings(hyper.search_budget, hyper.search_temperature)
        quick = replace(full, budget=min(hyper.quick_budget, full.budget))
        is_taught = self.rounds + len(self._pending) // hyper.tasks <= hyper.imitation_rounds
        teacher = config.teacher if is_taught and not config.start else None
        opponent = config.opponents[task.seed % len(config.opponents)] if config.opponents else None
        others = (name and parse(name).pinned for name in (teacher, opponent))
        return Searching(full, quick, hyper.quick_share, *others)

    def rules(self, count: int, *purpose: object) -> list[Rules]:
        """A share of them have one or more options drawn at random. The last are the run's own."""
        own, dice = as_rules(self.config.rules), random.Random(self.seed_for(*purpose, "rules"))

        def drawn() -> Rules:
            options = dice.sample(list(OPTIONS.values()), dice.choice((1, 1, 2, 3)))
            return replace(
                own, **{option.name: option.other_than_default(dice) for option in options}
            )

        share = self.hyper.house_rules * count / max(count - 1, 1)
        return [drawn() if dice.random() < share else own for _ in range(count - 1)] + [own]

    def losses(self, played: list[Examples], batches: int) -> Iterator[dict[str, Tensor]]:
        """The policy sees each of the round's positions once, as they are many."""
        weighed = [each.moves._asdict() for each in played if each.moves]
        moves = PackedMoves(weighed, self.config.device)
        device = moves.counts.device
        if self.rounds == 1 and not self.config.start and len(moves.counts):
            self._standardise(
                played[0].features,
                moves.take(torch.arange(len(moves.counts)).to(device))["features"],
            )
        for chosen in torch.randperm(len(moves.counts)).to(device).tensor_split(batches):
            with self.precision():
                value_loss = self.value_loss(self._value)
                policy_loss = self._policy_loss(**moves.take(chosen))
            yield {"value_loss": value_loss, "policy_loss": policy_loss}

    def precision(self) -> torch.autocast:
        is_halved = self.hyper.precision == "bfloat16"
        return torch.autocast(torch.device(self.config.device).type, torch.bfloat16, is_halved)

    def _standardise(self, seats: Codes, moves: Tensor) -> None:
        standardise(self._policy, self._policy.inputs(moves) / self._policy.input_scale)
        standardise(self._value, torch.tensor(seats).flatten(0, 1).float().to(moves.device))
        self._average.load_state_dict(self.module.state_dict())

    def _policy_loss(self, features: Tensor, values: Tensor, counts: Tensor) -> Tensor:
        if not len(counts):
            return values.new_zeros(())
        scores = scores_of(self._policy.layers, self._policy.inputs(features))
        return self.divergence(scores, values, counts)

    def divergence(self, scores: Tensor, values: Tensor, counts: Tensor) -> Tensor:
        """From the search's choice, among the moves that the search weighed."""
        where, blank = places(counts), scores.new_full((len(counts), int(counts.max())), NEVER)
        own = blank.index_put(where, scores).log_softmax(1)
        target = blank.index_put(where, values / self.hyper.target_temperature).log_softmax(1)
        return nn.functional.kl_div(own, target, reduction="batchmean", log_target=True)


def _widths(start: Weights | None, hyper: InForce, *names: str) -> list[int]:
    """The first and last hidden widths: those asked for, or else the start's, or the defaults."""
    usual = [HYPERPARAMETERS[name].defaults["master"] for name in names]
    widths = hidden_widths(start) if start else usual
    for place, name in zip((0, -1), names, strict=True):
        if start and (getattr(hyper, name) or MAX_WIDTH) < widths[place]:
            raise CubistError(f"{name} must be at least the start's, which is {widths[place]}")
        widths[place] = getattr(hyper, name) or widths[place]
    return widths


class ReplayBuffer:
    """Positions of one table size, as features or as `States`, and each seat's target."""

    def __init__(self, hyper: InForce) -> None:
        self._hyper, self._size = hyper, hyper.replay_size
        self._columns: list[Any] = []
        self.added = 0

    def add(self, features: Any, targets: Any) -> None:
        new = [column[: self._size] for column in (features, targets)]
        self._columns = self._columns or list(map(self._blank, new))
        places = (self.added + np.arange(len(new[0]))) % self._size
        for column, rows in zip(self._columns, new, strict=True):
            column[places] = rows
        self.added += len(places)

    def _blank(self, like: Any) -> Any:
        if isinstance(like, States):
            return States.deal(1, seed=0)[np.zeros(self._size, int)]
        return np.empty((self._size, *like.shape[1:]), like.dtype)

    def sample(self, rows: int) -> list[Any]:
        # Only the newest, since early games say little about later play.
        hyper = self._hyper
        newest = max(int(self.added * hyper.replay_share), min(self.added, hyper.replay_least))
        ages = torch.randint(min(self._size, newest), (rows,)).numpy()
        places = (self.added - 1 - ages) % self._size
        return [column[places] for column in self._columns]


def refit(sharpness: float, samples: list[tuple[Floats, Floats]], hyper: InForce) -> float:
    """Temperature scaling, by a damped Newton step on the log-loss of (chances, shares won).

    A network that cannot tell its decks apart is too cautious on some and too bold on others. One
    factor on every score, the sharpness, corrects that for one deck. It is fitted on how games
    really ended, since TD targets are bootstrapped.
    """
    slope = curvature = 0.0
    for chances, shares in samples:
        scores = np.log(chances)
        sharpened = chances**sharpness / (chances**sharpness).sum(axis=1, keepdims=True)
        spread = scores - (sharpened * scores).sum(axis=1, keepdims=True)
        slope += (shares * spread).sum()
        curvature += (sharpened * spread**2).sum()
    newton = np.clip(slope / (curvature + 1e-9), -1, 1)
    moved = sharpness + hyper.calibration_step * newton
    return float(np.clip(moved, hyper.min_sharpness, hyper.max_sharpness))


def sharpen(weights: Weights, sharpness: float) -> Weights:
    prefix = "value." if weights.kind == "master" else ""
    last = f"{prefix}layers.{len(weights.part('value').layers()) - 1}.weight"
    return Weights(weights.kind, weights.tensors | {last: weights.tensors[last] * sharpness})
