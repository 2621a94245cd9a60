"""The move scorer: one small network, shared by all actions, that scores a move by its features."""

import os
from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from cubist_env import CubistError
from cubist_env.arguments import whole_number
from cubist_env.engine import ACTIONS, MOVE

from ..networks.network import MAX_WIDTH
from ..networks.policy import CODES, EFFECT, EFFECT_CODES, FIRST_NUMBER, INPUTS, KIND, KIND_CODES
from .layers import dense_layers, input_scale, run_to_score, to_weights

WIDTHS = (128, 64)
_NEVER = -1e8
_USUAL_MOVES = 24


def pack_moves(features: Tensor) -> dict[str, Tensor]:
    """Only the rows in use, about one in twenty, and how many each position has."""
    # Few positions have many moves, and looking at every row of the rest would cost the most.
    counts = (features[:, :_USUAL_MOVES, KIND] != 0).sum(1)
    (busy,) = (counts == _USUAL_MOVES).nonzero(as_tuple=True)
    counts[busy] = (features[:, :, KIND][busy] != 0).sum(1)
    games, places = _places(counts)
    rows = features.flatten(0, 1).index_select(0, games * features.shape[1] + places)
    return {"rows": rows, "counts": counts}


def _places(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For each packed row, its position and its place among that position's moves."""
    games = torch.repeat_interleave(counts)
    starts = counts.cumsum(0) - counts
    return games, torch.arange(len(games), device=counts.device) - starts[games]


class MoveScorer(nn.Module):
    input_scale: Tensor
    codes: Tensor

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        scale = torch.cat([torch.ones(CODES), input_scale(MOVE)[FIRST_NUMBER:]])
        self.register_buffer("input_scale", scale)
        pairs = torch.cartesian_prod(
            torch.arange(KIND_CODES), KIND_CODES + torch.arange(EFFECT_CODES)
        )
        self.register_buffer("codes", torch.eye(INPUTS)[pairs].sum(1), persistent=False)
        self.layers = dense_layers([INPUTS, *widths, 1])
        self.critic = dense_layers([INPUTS, 128, 64, 1])
        with torch.no_grad():
            self.layers[-1].get_parameter("weight").mul_(0.1)

    def inputs(self, rows: Tensor) -> Tensor:
        code = (rows[:, KIND].long() - 1) * EFFECT_CODES + rows[:, EFFECT].long()
        inputs = self.codes.index_select(0, code)
        inputs[:, CODES:] = rows[:, FIRST_NUMBER:]
        return inputs.mul_(self.input_scale)


class Scored:
    """The moves of a batch of positions, as tables with a row a position and a column a move."""

    def __init__(self, scorer: MoveScorer, observations: Any, masks: Any = None) -> None:
        packed = (
            observations if "rows" in observations else pack_moves(observations["move_features"])
        )
        rows, counts = packed["rows"], packed["counts"]
        self._scorer, self._inputs = scorer, scorer.inputs(rows)
        self._where = games, _ = _places(counts)
        actions = rows[:, 1].long() + 128 * rows[:, 2].long()
        scores = run_to_score(scorer.layers, self._inputs).float()
        if masks is not None:
            allowed = torch.as_tensor(masks, device=rows.device).reshape(-1, ACTIONS)[
                games, actions
            ]
            scores = scores.masked_fill(allowed == 0, _NEVER)
        shape = len(counts), max(int(counts.max()), 1)
        self.actions = actions.new_full(shape, ACTIONS).index_put_(self._where, actions)
        self.log_chances = (
            scores.new_full(shape, _NEVER).index_put(self._where, scores).log_softmax(1)
        )

    def values(self) -> Tensor:
        """The critic reads the features that the policy expects to bring about."""
        chances = self.log_chances.detach()[self._where].exp()
        expected = self._inputs.new_zeros(len(self.actions), INPUTS)
        expected.index_add_(0, self._where[0], self._inputs * chances[:, None])
        return run_to_score(self._scorer.critic, expected).float()[:, None]

    def choose(self, deterministic: bool) -> tuple[Tensor, Tensor]:
        """An action for each position, and its log-probability."""
        merit = self.log_chances
        if not deterministic:
            merit = merit - torch.rand_like(merit).clamp_(min=1e-20).log_().neg_().log_()
        place = merit.argmax(1, keepdim=True)
        action = self.actions.gather(1, place)[:, 0] % ACTIONS
        return action, self.log_chances.gather(1, place)[:, 0]

    def log_chance_of(self, actions: Tensor) -> Tensor:
        place = (self.actions == actions.long().reshape(-1, 1)).byte().argmax(1, keepdim=True)
        return self.log_chances.gather(1, place)[:, 0]

    def entropy(self) -> Tensor:
        return -(self.log_chances.exp() * self.log_chances).sum(1)


class _NoExtractor(BaseFeaturesExtractor):
    def __init__(self, observation_space: spaces.Space[Any]) -> None:
        super().__init__(observation_space, features_dim=1)


class MoveScorerPolicy(MaskableActorCriticPolicy):
    """A policy for MaskablePPO on an env with `move_features=True`.

    `net_arch` lists the scorer's hidden widths. Of SB3's other arguments, only the optimizer's two
    have an effect.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        net_arch: Sequence[int] = WIDTHS,
        activation_fn: type[nn.Module] = nn.Tanh,
        ortho_init: bool = True,
        features_extractor_class: type[BaseFeaturesExtractor] | None = None,
        features_extractor_kwargs: dict[str, Any] | None = None,
        share_features_extractor: bool = True,
        normalize_images: bool = True,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        if "move_features" not in getattr(observation_space, "spaces", {}):
            raise CubistError("MoveScorerPolicy needs an env made with move_features=True")
        if isinstance(net_arch, dict) or not net_arch:
            raise CubistError("net_arch is a list of hidden widths, such as [128, 64]")
        for width in net_arch:
            whole_number("a width in net_arch", width, 2, MAX_WIDTH)
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            list(net_arch),
            features_extractor_class=_NoExtractor,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _build(self, lr_schedule: Schedule) -> None:
        self.scorer = MoveScorer(list(self.net_arch))  # type: ignore[arg-type]
        options = self.optimizer_kwargs | {"lr": lr_schedule(1)}
        self.optimizer = self.optimizer_class(self.parameters(), **options)  # type: ignore[arg-type]

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        scored = Scored(self.scorer, obs, action_masks)
        actions, log_chances = scored.choose(deterministic)
        return actions, scored.values(), log_chances

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        scored = Scored(self.scorer, obs, action_masks)
        return scored.values(), scored.log_chance_of(actions), scored.entropy()

    def predict_values(self, obs: Any) -> Tensor:
        return Scored(self.scorer, obs).values()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        scored = Scored(self.scorer, obs, action_masks)
        logits = scored.log_chances.new_full((len(scored.actions), ACTIONS + 1), _NEVER)
        logits = logits.scatter(1, scored.actions, scored.log_chances)[:, :ACTIONS]
        return self.action_dist.proba_distribution(logits)

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:  # type: ignore[override]
        return Scored(self.scorer, observation, action_masks).choose(deterministic)[0]


def save_policy(model: Any, path: str | os.PathLike[str]) -> None:
    """Save a model's `MoveScorerPolicy` as a weights file, which plays without torch."""
    policy = getattr(model, "policy", model)
    if not isinstance(policy, MoveScorerPolicy):
        raise CubistError(
            f"only a MoveScorerPolicy can be saved as weights, not a {type(policy).__name__}; "
            "save any other MaskablePPO model with its own save(), and play it as sb3:FILE"
        )
    to_weights("policy", policy.scorer).save(path)
