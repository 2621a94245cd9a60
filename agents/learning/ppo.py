"""The `ppo` learner: imitation for a start, then MaskablePPO against a league."""

from dataclasses import replace
from typing import Any, cast

from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from cubist_env import BatchEnv, CubistError

from ..names import parse
from ..networks.policy import score_moves
from ..networks.weights import Weights
from ..players.agent import Agent
from ..players.follower import Follower
from ..registry import make
from ..solo.opponents import PerGame, as_opponent, most_rows
from .buffer import PackedRolloutBuffer
from .config import TrainConfig, rules_of
from .generators import seed_generators
from .hyperparameters import Hyperparameters
from .imitation import Imitation
from .layers import hidden_widths, load_weights, to_weights
from .league import League
from .learner import Learner, Tensors
from .names import settled
from .policy import MoveScorerPolicy
from .sb3.vec_env import CubistVecEnv
from .shortlist import Shortlist

_GREEDY = settled("greedy")


def _opponent(name: str) -> str | Agent:
    """A user's bot stays a name, so that the env can make an instance of it for each game."""
    return name if parse(name).is_bot else make(settled(name))


def _within_processes(
    hyper: Hyperparameters[int, float], config: TrainConfig, teacher: str | None
) -> Hyperparameters[int, float]:
    """A program needs a process for each seat, so it plays fewer games at once, for more steps."""
    seats = max(config.players)
    for rows, steps, most in (
        ("num_envs", "n_steps", most_rows(config.opponents or hyper.league_agents or (), seats)),
        ("imitation_envs", "imitation_steps", most_rows([teacher], seats + 1)),  # in every seat
    ):
        if most and (asked := getattr(hyper, rows)) > most:
            hyper = replace(hyper, **{rows: most, steps: getattr(hyper, steps) * asked // most})
    return hyper


def sb3_arguments(hyper: Hyperparameters[int, float]) -> dict[str, Any]:
    """The hyperparameters that MaskablePPO takes under the same names."""
    names = ["learning_rate", "n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda"]
    names += ["clip_range", "ent_coef", "vf_coef", "max_grad_norm"]
    return {name: getattr(hyper, name) for name in names}


class PPOLearner(Learner):
    def __init__(self, config: TrainConfig) -> None:
        super().__init__(config)
        start = self.starting_weights("policy")
        teacher = None if start or config.teacher is None else settled(config.teacher)
        self.hyper = hyper = _within_processes(self.hyper, config, teacher)
        widths = hidden_widths(start) if start else [hyper.width, hyper.last_width]
        self._teacher = None if teacher is None else as_opponent(teacher)
        self._labeller = None if self._teacher is None else Follower(self._teacher, 0)
        self._fixed = list(map(_opponent, config.opponents))
        self._league_agents = list(map(_opponent, hyper.league_agents or ()))
        if len(set(self._league_agents)) < len(self._league_agents):
            raise CubistError("league_agents names a bot twice")
        for name in ("num_envs", "imitation_envs")[: 1 + bool(teacher)]:
            if getattr(hyper, name) < len(config.players):
                raise CubistError(f"{name} must be at least the number of table sizes")
        self._imitation: Imitation | None = None
        self._shortlist: Shortlist | None = None
        self._rate, self._reinforcing = hyper.learning_rate, False
        self._env = self._new_env(self._fixed or self._league_agents or _GREEDY)
        steps = min(hyper.n_steps, max((config.steps or 1 << 30) // hyper.num_envs, 2))
        arguments: dict[str, Any] = sb3_arguments(hyper) | {
            "learning_rate": lambda _: self._rate,
            "n_steps": steps,
            "batch_size": steps * hyper.num_envs,
        }
        self._seed_generators()
        adam = {"eps": hyper.adam_eps, "fused": True}
        self._model = MaskablePPO(
            MoveScorerPolicy,
            self._env,
            rollout_buffer_class=PackedRolloutBuffer,
            policy_kwargs={"net_arch": widths, "optimizer_kwargs": adam},
            device=config.device,
            **arguments,
        )
        # Set late, or SB3 would warn of a short last minibatch, which the buffer allows for.
        self._model.batch_size = hyper.batch_size
        self._model.set_logger(Logger(None, []))
        self._policy = cast(MoveScorerPolicy, self._model.policy)
        self.module, self.optimizer = self._policy.scorer, self._policy.optimizer
        if start:
            load_weights(self.module, start)
        self._league: League | None = None
        # An untrained critic's advantages are noise, which would undo a good start.
        self._critic_rounds = hyper.critic_rounds * bool(
            start and not any("critic" in name for name in start.tensors)
        )

    def _seed_generators(self) -> None:
        seed_generators(self.seed_for("model") % 2**32, self.config.device)

    def _env_options(self, rows: int) -> dict[str, Any]:
        config = self.config
        return {
            "players": config.players,
            # A row keeps its deck and table size, so any more decks would not be played.
            "deck": self.decks(min(self.hyper.deck_pool, rows // len(config.players))),
            "rules": rules_of(config),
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
        batch.step(Follower(self._teacher or as_opponent(_GREEDY), 0).act(batch))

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
        self._imitation, self._reinforcing = None, True
        left = (1 - progress) / (1 - imitated) if imitated < 1 else 0.0
        self._rate = hyper.learning_rate * min(max(left, hyper.learning_rate_floor), 1)
        return self._reinforce(new_decks)

    def _imitate(self, progress: float, new_decks: bool) -> tuple[int, dict[str, float]]:
        assert self._labeller is not None
        hyper = self.hyper
        if self._imitation is None or new_decks:
            batch = BatchEnv(hyper.imitation_envs, **self._env_options(hyper.imitation_envs))
            # Any other word would change the weights that a seed gives.
            self._imitation = Imitation(self._labeller, batch, self.seed_for("lessons"), hyper)
        left = max(1 - progress, hyper.imitation_learning_rate_floor)
        self.set_rate(hyper.imitation_learning_rate * left)
        loss = self._imitation.train_round(self._policy)
        return hyper.imitation_envs * hyper.imitation_steps, {"cloning_loss": loss}

    def _reinforce(self, new_decks: bool) -> tuple[int, dict[str, float]]:
        if not self._fixed and self._league is None:
            self._league = League(self._league_agents, self.weights(), self.hyper)
        network = self.weights().network()
        if new_decks or self._shortlist is None:
            self._env.close()
            self._env = self._new_env(self._league.members() if self._league else self._fixed)
            self._env.seed(self.seed_for("games"))
            self._shortlist = Shortlist(self._env, network, self.hyper.shortlist, self.threads)
            self._model.set_env(self._shortlist)
        self._shortlist.network = network
        if self._league:
            self._league.update(self.weights(), self.rounds)
            pool = zip(self._league.members(), self._league.chances(), strict=True)
            self._env.set_opponents(dict(pool))
        shares: list[float] = []

        def record_endings(variables: dict[str, Any], _: Any) -> bool:
            for row in variables["dones"].nonzero()[0]:
                info = variables["infos"][row]
                shares.append(info["share"])
                if self._league:
                    self._league.record(info["opponents"], info["share"])
            return True

        self._policy.scorer.layers.requires_grad_(self.rounds > self._critic_rounds)
        steps = self.hyper.num_envs * self._model.n_steps
        self._model.learn(steps, record_endings, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        logged = self._model.logger.name_to_value
        figures = {name.removeprefix("train/"): float(value) for name, value in logged.items()}
        return steps, figures | ({"share_in_training": sum(shares) / len(shares)} if shares else {})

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
        return tensors | (self._league.state() if self._league else {}), notes

    def restore(self, tensors: Tensors, notes: dict[str, Any]) -> None:
        super().restore(tensors, notes)
        self._reinforcing = bool(notes["reinforcing"])
        self._critic_rounds = int(notes.get("critic_rounds", 0))
        self._seed_generators()
        if "league/edge" in tensors:
            self._league = League(self._league_agents, self.weights(), self.hyper)
            self._league.restore(tensors)
