"""The `ppo` method: behaviour cloning for a start, then PPO against a pool of opponents.

SB3's MaskablePPO collects each rollout and makes the clipped updates.
"""

from collections import deque
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from cubist_env import BatchEnv, CubistError
from cubist_env.encoding.move_features import action_numbers
from cubist_env.kernels.structs import Floats
from cubist_env.kernels.threads import share_rows

from ..names import parse
from ..networks.network import Network
from ..networks.policy import first_twins, score_moves
from ..networks.weights import Weights
from ..players.agent import Agent
from ..players.lines import Follower
from ..registry import from_weights, make
from ..solo.opponents import PerGame, as_opponent, most_rows
from .buffer import PackedRolloutBuffer
from .config import TrainConfig
from .hyperparameters import InForce
from .learner import Learner, Tensors, check_same, under
from .networks import hidden_widths, load_weights, to_weights
from .packing import PackedMoves
from .policy import MoveScorerPolicy, Scored
from .vec_env import CubistVecEnv

_GREEDY = "builtin:greedy"


class PPOLearner(Learner):
    model_seeds = 2**32

    def __init__(self, config: TrainConfig) -> None:
        super().__init__(config)
        start = self.starting_networks("policy").get("policy")
        teacher = None if start or config.teacher is None else parse(config.teacher).pinned
        self.hyper = hyper = _within_processes(self.hyper, config, teacher)
        self._teacher = None if teacher is None else as_opponent(teacher)
        self._labeller = Follower(self._teacher or as_opponent(_GREEDY), 0)
        self._opponents = list(map(_opponent, config.opponents))
        self._pool_agents = list(map(_opponent, hyper.league_agents or ()))
        if len(set(self._pool_agents)) < len(self._pool_agents):
            raise CubistError("league_agents names a bot twice")
        for name in ("num_envs", "imitation_envs")[: 1 + bool(teacher)]:
            if getattr(hyper, name) < len(config.players):
                raise CubistError(f"{name} must be at least the number of table sizes")
        self._cloning: BehaviourCloning | None = None
        self._pool: OpponentPool | None = None
        self._shortlist: Shortlist | None = None
        self._rate, self._reinforcing = hyper.learning_rate, False
        self._env = self._new_env(self._opponents or self._pool_agents or _GREEDY)
        self._model = self._new_model(hidden_widths(start) if start else None)
        self._policy = cast(MoveScorerPolicy, self._model.policy)
        self.module, self.optimizer = self._policy.scorer, self._policy.optimizer
        if start:
            load_weights(self.module, start)
        # An untrained critic's advantages are noise, which would undo a good start.
        lacks_critic = start is not None and not any("critic" in name for name in start.tensors)
        self._critic_rounds = hyper.critic_rounds * lacks_critic

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self.rounds += 1
        hyper = self.hyper
        new_decks = hyper.generated_decks > 0 and self.rounds % hyper.deck_interval == 0
        imitated = hyper.imitation_share if self._teacher else 0.0
        # A run that is resumed with a larger total does not go back to imitation.
        if progress < imitated and not self._reinforcing:
            return self._imitate(progress / imitated, new_decks)
        if not self._reinforcing:
            self._dismiss_teacher()
        self._cloning, self._reinforcing = None, True
        left = (1 - progress) / (1 - imitated) if imitated < 1 else 0.0
        self._rate = hyper.learning_rate * min(max(left, hyper.learning_rate_floor), 1)
        self._seat_opponents(new_decks)
        return self._rollout_and_update()

    def _imitate(self, progress: float, new_decks: bool) -> tuple[int, dict[str, float]]:
        hyper = self.hyper
        if self._cloning is None or new_decks:
            batch = BatchEnv(hyper.imitation_envs, **self._env_options(hyper.imitation_envs))
            # Any other word would change the weights that a seed gives.
            self._cloning = BehaviourCloning(self._labeller, batch, self.seed_for("lessons"), hyper)
        left = max(1 - progress, hyper.imitation_learning_rate_floor)
        self.set_rate(hyper.imitation_learning_rate * left)
        loss = self._cloning.train_round(self._policy)
        return hyper.imitation_envs * hyper.imitation_steps, {"cloning_loss": loss}

    def _seat_opponents(self, new_decks: bool) -> None:
        """Bring the env up to date with the policy: its versions in the pool, and its shortlist."""
        weights = self.weights()
        if not self._opponents and self._pool is None:
            self._pool = OpponentPool(self._pool_agents, weights, self.hyper)
        if new_decks or self._shortlist is None:
            self._env.close()
            self._env = self._new_env(self._pool.members() if self._pool else self._opponents)
            self._env.seed(self.seed_for("games"))
            self._shortlist = Shortlist(self._env, self.hyper.shortlist, self.threads)
            self._model.set_env(self._shortlist)
        self._shortlist.network = weights.network()
        if self._pool:
            self._pool.update(weights, self.rounds)
            pool = zip(self._pool.members(), self._pool.chances(), strict=True)
            self._env.set_opponents(dict(pool))

    def _rollout_and_update(self) -> tuple[int, dict[str, float]]:
        shares: list[float] = []

        def record_endings(variables: dict[str, Any], _: Any) -> bool:
            for row in variables["dones"].nonzero()[0]:
                info = variables["infos"][row]
                shares.append(info["share"])
                if self._pool:
                    self._pool.record(info["opponents"], info["share"])
            return True

        self._policy.scorer.layers.requires_grad_(self.rounds > self._critic_rounds)
        steps = self.hyper.num_envs * self._model.n_steps
        self._model.learn(steps, record_endings, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        logged = self._model.logger.name_to_value
        figures = {name.removeprefix("train/"): float(value) for name, value in logged.items()}
        return steps, figures | ({"share_in_training": sum(shares) / len(shares)} if shares else {})

    def _new_model(self, widths: list[int] | None) -> MaskablePPO:
        hyper = self.hyper
        steps = min(hyper.n_steps, max((self.config.steps or 1 << 30) // hyper.num_envs, 2))
        arguments: dict[str, Any] = sb3_arguments(hyper) | {
            "learning_rate": lambda _: self._rate,
            "n_steps": steps,
            "batch_size": steps * hyper.num_envs,
            "policy_kwargs": {
                "net_arch": widths or [hyper.width, hyper.last_width],
                "optimizer_kwargs": {"eps": hyper.adam_eps, "fused": True},
            },
            "device": self.config.device,
        }
        self.seed_model()
        model = MaskablePPO(MoveScorerPolicy, self._env, **arguments)
        # Set late, or SB3 would warn of a short last minibatch, which the buffer allows for.
        model.batch_size = hyper.batch_size
        model.set_logger(Logger(None, []))
        return model

    def _env_options(self, rows: int) -> dict[str, Any]:
        config = self.config
        return {
            "players": config.players,
            # A row keeps its deck and table size, so any more decks would not be played.
            "deck": self.decks(min(self.hyper.deck_pool, rows // len(config.players))),
            "rules": config.rules,
            "max_rounds": self.hyper.max_rounds,
            "mask": "sensible",
            "move_features": "packed",
            "threads": self.threads,
        }

    def _new_env(self, opponents: Any) -> CubistVecEnv:
        return CubistVecEnv(
            self.hyper.num_envs,
            opponents=opponents,
            reward=str(self.hyper.reward),
            on_illegal="raise",
            observation="int8",
            **self._env_options(self.hyper.num_envs),
        )

    def warm_up(self) -> None:
        batch = BatchEnv(1, move_features="packed")
        score_moves(self.weights().network(), batch.reset(0).move_features)  # type: ignore[arg-type]
        batch.step(self._labeller.act(batch))

    def close(self) -> None:
        self._env.close()
        self._dismiss_teacher()

    def _dismiss_teacher(self) -> None:
        if isinstance(self._teacher, PerGame):
            self._teacher.close()

    def weights(self) -> Weights:
        return to_weights("policy", self.module)

    def state(self) -> tuple[Tensors, dict[str, Any]]:
        tensors, notes = super().state()
        notes |= {"reinforcing": self._reinforcing, "critic_rounds": self._critic_rounds}
        return tensors | (self._pool.state() if self._pool else {}), notes

    def restore(self, tensors: Tensors, notes: dict[str, Any]) -> None:
        super().restore(tensors, notes)
        self._reinforcing = bool(notes["reinforcing"])
        self._critic_rounds = int(notes.get("critic_rounds", 0))
        if "league/edge" in tensors:
            self._pool = OpponentPool(self._pool_agents, self.weights(), self.hyper)
            self._pool.restore(tensors)


def _opponent(name: str) -> str | Agent:
    """A user's bot stays a name, so that the env can make an instance of it for each game."""
    return name if parse(name).is_bot else make(parse(name).pinned)


def _within_processes(hyper: InForce, config: TrainConfig, teacher: str | None) -> InForce:
    """A program needs a process for each seat, so it plays fewer games at once, for more steps."""
    seats = max(config.players)
    for rows, steps, most in (
        ("num_envs", "n_steps", most_rows(config.opponents or hyper.league_agents or (), seats)),
        ("imitation_envs", "imitation_steps", most_rows([teacher], seats + 1)),  # in every seat
    ):
        if most and (asked := getattr(hyper, rows)) > most:
            hyper = replace(hyper, **{rows: most, steps: getattr(hyper, steps) * asked // most})
    return hyper


def sb3_arguments(hyper: InForce) -> dict[str, Any]:
    """The hyperparameters that MaskablePPO takes under the same names, and its buffer."""
    names = ["learning_rate", "n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda"]
    names += ["clip_range", "ent_coef", "vf_coef", "max_grad_norm"]
    buffer = {"rollout_buffer_class": PackedRolloutBuffer}
    return {name: getattr(hyper, name) for name in names} | buffer


class BehaviourCloning:
    """The policy learns a teacher's moves, also in positions that it brought about (DAgger)."""

    def __init__(self, teacher: Follower, batch: BatchEnv, seed: int, hyper: InForce) -> None:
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
        firsts, offered = first_twins(rows, offsets), action_numbers(rows)
        kept = np.flatnonzero(firsts == np.arange(len(rows)))
        counts = np.diff(kept.searchsorted(offsets))
        moves = PackedMoves([{"rows": rows[kept], "counts": counts}], policy.device)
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


class OpponentPool:
    """The policy, its past versions and some agents, by prioritised fictitious self-play.

    A member is met more often the more the learner loses to it.
    """

    def __init__(self, agents: list[str | Agent], weights: Weights, hyper: InForce) -> None:
        self._agents, self._hyper = agents, hyper
        self._versions = [weights] * hyper.league_versions  # the present one comes first
        # The learner's recent wins against each member, over an even share.
        self._win_ratio = np.ones(len(agents) + hyper.league_versions)

    def members(self) -> list[str | Agent]:
        return [*self._agents, *(from_weights(past, "self") for past in self._versions)]

    def chances(self) -> Floats:
        hyper = self._hyper
        priority = np.clip(2 - self._win_ratio, hyper.league_floor, None) ** hyper.league_exponent
        # Or the past versions' sheer numbers would favour them.
        priority[len(self._agents) + 1 :] /= len(self._versions) - 1
        return priority / priority.sum()

    def record(self, opponents: list[int], share: float) -> None:
        for member in opponents:
            error = share * (len(opponents) + 1) - self._win_ratio[member]
            self._win_ratio[member] += self._hyper.league_step * error

    def update(self, weights: Weights, rounds: int) -> None:
        """Bring the present version up to date, and now and then let it replace the oldest."""
        self._versions[0] = weights
        snapshots, since = divmod(rounds, self._hyper.league_interval)
        if since == 0:
            place = 1 + snapshots % (len(self._versions) - 1)
            self._versions[place] = weights
            self._win_ratio[len(self._agents) + place] = 1

    def state(self) -> Tensors:
        tensors: dict[str, Any] = {"league/edge": self._win_ratio.copy()}
        for place, weights in enumerate(self._versions):
            tensors |= {f"league/{place}/{name}": part for name, part in weights.tensors.items()}
        return tensors

    def restore(self, tensors: Tensors) -> None:
        versions = len({name.split("/")[0] for name in under("league", tensors)}) - 1
        agents = tensors["league/edge"].size - versions
        check_same("league_versions", versions, len(self._versions))
        check_same("the number of league_agents", agents, len(self._agents))
        self._win_ratio[:] = tensors["league/edge"]
        self._versions = [Weights("policy", under(f"league/{n}", tensors)) for n in range(versions)]
        for weights in self._versions:
            if problem := weights.problem():
                raise ValueError(problem)


class Shortlist(VecEnvWrapper):
    """Takes later twins, and the moves that `network` hardly ever makes, out of packed features.

    Most of a learner's work is for each row that it scores.
    """

    network: Network

    def __init__(self, env: CubistVecEnv, least: float, threads: int) -> None:
        super().__init__(env)
        self._least, self._threads = least, threads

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
