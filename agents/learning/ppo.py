"""The `ppo` learner: imitation for a start, then MaskablePPO against a league."""

from typing import Any, cast

from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from cubist_env import BatchEnv

from ..networks.weights import Weights
from ..players.follower import Follower
from ..players.users import as_player
from ..registry import make
from . import imitation
from .buffer import PackedRolloutBuffer
from .config import TrainConfig, rules_of
from .layers import hidden_widths, load_weights, to_weights
from .league import League
from .learner import Learner, Tensors
from .policy import WIDTHS, MoveScorerPolicy
from .vec_env import CubistVecEnv

GAMES, STEPS = 512, 32
HYPERPARAMETERS: dict[str, Any] = {
    "batch_size": 1024,
    "n_epochs": 2,
    "gamma": 1.0,
    "gae_lambda": 0.85,
    "ent_coef": 0.003,
    "max_grad_norm": 1.0,
}
RATE, CLONING_RATE = 6e-4, 3e-3
CLONING_SHARE = 0.3
DECKS, ROUNDS_A_DECK = 20, 40
MAX_ROUNDS = 30


class PPOLearner(Learner):
    def __init__(self, config: TrainConfig) -> None:
        super().__init__(config)
        start = self.starting_weights("policy")
        widths = hidden_widths(start) if start else [config.width or WIDTHS[0], *WIDTHS[1:]]
        self._teacher = None if start or config.teacher is None else as_player(make(config.teacher))
        self._labeller = None if self._teacher is None else Follower(self._teacher, 0)
        self._fixed = [make(name) for name in config.opponents]
        self._imitation: imitation.Imitation | None = None
        self._rate, self._env_is_ready, self._reinforcing = RATE, False, False
        self._env = self._new_env(self._fixed or ["greedy"])
        self._model = MaskablePPO(
            MoveScorerPolicy,
            self._env,
            learning_rate=lambda _: self._rate,
            n_steps=min(STEPS, max((config.steps or 1 << 30) // GAMES, 2)),
            rollout_buffer_class=PackedRolloutBuffer,
            policy_kwargs={"net_arch": widths, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            seed=self.seed_for("model") % 2**32,
            device=config.device,
            **HYPERPARAMETERS,
        )
        self._model.set_logger(Logger(None, []))
        self._policy = cast(MoveScorerPolicy, self._model.policy)
        self.module, self.optimizer = self._policy.scorer, self._policy.optimizer
        if start:
            load_weights(self.module, start)
        self._league: League | None = None

    def _env_options(self) -> dict[str, Any]:
        config = self.config
        return {
            "players": config.players,
            "deck": self.decks(DECKS),
            "rules": rules_of(config),
            "max_rounds": MAX_ROUNDS,
            "mask": "sensible",
            "move_features": True,
            "threads": self.threads,
        }

    def _new_env(self, opponents: Any) -> CubistVecEnv:
        return CubistVecEnv(GAMES, opponents=opponents, on_illegal="raise", **self._env_options())

    def warm_up(self) -> None:
        batch = BatchEnv(1, move_features=True)
        batch.reset(0)
        batch.step(Follower(self._teacher or as_player(make("greedy")), 0).act(batch))

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self.rounds += 1
        new_decks = self.config.generated_decks > 0 and self.rounds % ROUNDS_A_DECK == 0
        imitated = CLONING_SHARE if self._teacher else 0.0
        # A run that is resumed with a larger total does not go back to imitation.
        if progress < imitated and not self._reinforcing:
            return self._imitate(progress / imitated, new_decks)
        self._imitation, self._reinforcing = None, True
        self._rate = RATE * min(max((1 - progress) / (1 - imitated), 0.03), 1)
        return self._reinforce(new_decks)

    def _imitate(self, progress: float, new_decks: bool) -> tuple[int, dict[str, float]]:
        assert self._labeller is not None
        if self._imitation is None or new_decks:
            batch = BatchEnv(imitation.GAMES, **self._env_options())
            self._imitation = imitation.Imitation(self._labeller, batch, self.seed_for("lessons"))
        self.set_rate(CLONING_RATE * max(1 - progress, 0.1))
        return imitation.GAMES * imitation.STEPS, {
            "cloning_loss": self._imitation.train_round(self._policy)
        }

    def _reinforce(self, new_decks: bool) -> tuple[int, dict[str, float]]:
        if not self._fixed and self._league is None:
            self._league = League(self.weights())
        if new_decks or not self._env_is_ready:
            self._env = self._new_env(self._league.members() if self._league else self._fixed)
            self._env.seed(self.seed_for("games"))
            self._model.set_env(self._env)
            self._env_is_ready = True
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

        steps = GAMES * self._model.n_steps
        self._model.learn(steps, record_endings, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        logged = self._model.logger.name_to_value
        figures = {name.removeprefix("train/"): float(value) for name, value in logged.items()}
        return steps, figures | ({"share_in_training": sum(shares) / len(shares)} if shares else {})

    def weights(self) -> Weights:
        return to_weights("policy", self.module)

    def state(self) -> tuple[Tensors, dict[str, Any]]:
        tensors, notes = super().state()
        notes["reinforcing"] = self._reinforcing
        return tensors | (self._league.state() if self._league else {}), notes

    def restore(self, tensors: Tensors, notes: dict[str, Any]) -> None:
        super().restore(tensors, notes)
        self._reinforcing = bool(notes["reinforcing"])
        self._model.set_random_seed(self.seed_for("model") % 2**32)
        if "league/edge" in tensors:
            self._league = League(self.weights())
            self._league.restore(tensors)
