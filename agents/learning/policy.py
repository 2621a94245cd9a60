"""The move scorer as an SB3 policy. Saved models name this module, so it must stay where it is."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor, nn

from cubist_env import CubistError
from cubist_env.checks import quote, whole_number
from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.envs.options import box
from cubist_env.rules.actions import ACTIONS

from ..networks.network import MAX_WIDTH
from ..networks.policy import INPUTS, KIND
from ..players.sb3 import as_agent as as_agent  # `learning` gives it out
from ..players.sb3 import padded_space, policy_of
from .networks import MoveScorer, scores_of, to_weights
from .packing import actions_of, moves_of, places

WIDTHS = (128, 64)
NEVER = -1e8  # the score of a move that is not on offer


class Scored:
    """The moves of a batch of positions, as tables with a row a position and a column a move."""

    def __init__(self, scorer: MoveScorer, observations: Any, masks: Any = None) -> None:
        packed = moves_of(observations)
        rows, counts = packed["rows"], packed["counts"]
        self._scorer, self._inputs = scorer, scorer.inputs(rows)
        self._where = games, _ = places(counts)
        actions = actions_of(rows)
        scores = scores_of(scorer.layers, self._inputs).float()
        if masks is not None:
            masks = torch.as_tensor(masks, device=rows.device).reshape(-1, ACTIONS)
            scores = scores.masked_fill(masks[games, actions] == 0, NEVER)
        shape = len(counts), max(int(counts.max()), 1)
        self.actions = actions.new_full(shape, ACTIONS).index_put_(self._where, actions)
        table = scores.new_full(shape, NEVER).index_put(self._where, scores)
        self.log_chances = table.log_softmax(1)

    def values(self) -> Tensor:
        """The critic reads the features that the policy expects to bring about."""
        chances = self.log_chances.detach()[self._where].exp()
        expected = self._inputs.new_zeros(len(self.actions), INPUTS)
        expected.index_add_(0, self._where[0], self._inputs * chances[:, None])
        return scores_of(self._scorer.critic, expected).float()[:, None]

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
    """A policy for MaskablePPO on an env with move features, padded or packed.

    It reads the move features, in any form of observation, and scales them itself. A wrapper
    that normalises or stacks them is refused. SB3 passes the first three arguments, and the rest
    come from `policy_kwargs`. Only `net_arch`, the scorer's hidden widths, `optimizer_class` and
    `optimizer_kwargs` have an effect.
    """

    reads = ("move_features",)  # the parts of an observation that bear on its play
    _is_scaled = False  # whether its env has observation="float"; a stored policy may not say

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
        space = padded_space(observation_space)["move_features"]
        if space.shape != (MAX_MOVES, MOVE.size):
            raise CubistError(
                f"MoveScorerPolicy needs move features of the shape {MAX_MOVES, MOVE.size}, not "
                f"{space.shape}: take off the wrapper that stacks or reshapes them"
            )
        if isinstance(net_arch, dict) or not np.iterable(net_arch) or not len(net_arch):
            raise CubistError("net_arch is a list of hidden widths, such as [128, 64]")
        widths = [whole_number("a width in net_arch", each, 2, MAX_WIDTH) for each in net_arch]
        # SB3 builds heads of its own, which go, and which must not use up random numbers.
        with torch.random.fork_rng(devices=[]):
            super().__init__(
                observation_space,
                action_space,
                lr_schedule,
                net_arch=[],
                features_extractor_class=_NoExtractor,
                optimizer_class=optimizer_class,
                optimizer_kwargs=optimizer_kwargs,
            )
        del self.mlp_extractor, self.action_net, self.value_net
        self.net_arch, self.scorer = widths, MoveScorer(widths)
        options = self.optimizer_kwargs | {"lr": lr_schedule(1)}
        self.optimizer = optimizer_class(self.parameters(), **options)  # type: ignore[arg-type]
        self._is_scaled = space == box("float", MOVE, MAX_MOVES)

    def _scored(self, observations: Any, masks: Any = None) -> Scored:
        """The scorer always gets whole numbers, so its weights do not depend on their form."""
        moves = moves_of(observations)
        if (rows := moves["rows"]).is_floating_point():
            low, high = (rows.new_tensor(bound) for bound in (MOVE.low, MOVE.high))
            rows = rows * high if self._is_scaled else rows
            codes = rows.round().clamp(low, high)
            if not (torch.allclose(rows, codes, 0, 1e-3) and codes[:, KIND].all()):
                raise CubistError(
                    "MoveScorerPolicy reads its moves from the move features, and these are not as "
                    "its env gives them: has a wrapper normalised them? Give VecNormalize "
                    "norm_obs=False, since the policy scales its own inputs."
                )
            moves = moves | {"rows": codes}
        return Scored(self.scorer, moves, masks)

    # SB3's methods. With no `action_masks`, every action that has move features is allowed.

    def obs_to_tensor(self, observation: Any) -> tuple[Any, bool]:
        """An observation or a batch as a batch of tensors, and whether it was a batch already."""
        if not isinstance(observation, dict):
            raise CubistError(f"expected an env's observation, a dict, not {quote(observation)}")
        parts = {name: np.array(part) for name, part in observation.items()}
        is_batch = "move_offsets" in parts or parts["move_features"].ndim == 3
        parts = parts if is_batch else {name: part[None] for name, part in parts.items()}
        return obs_as_tensor(parts, self.device), is_batch

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each observation of a batch: an action, a value, and the action's log-probability."""
        scored = self._scored(obs, action_masks)
        actions, log_chances = scored.choose(deterministic)
        return actions, scored.values(), log_chances

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each observation's value, the log-probability of its action, and the entropy."""
        scored = self._scored(obs, action_masks)
        return scored.values(), scored.log_chance_of(actions), scored.entropy()

    def predict_values(self, obs: Any) -> Tensor:
        """Each observation's value."""
        return self._scored(obs).values()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        """Each observation's distribution over the 672 actions."""
        scored = self._scored(obs, action_masks)
        logits = scored.log_chances.new_full((len(scored.actions), ACTIONS + 1), NEVER)
        logits = logits.scatter(1, scored.actions, scored.log_chances)[:, :ACTIONS]
        return self.action_dist.proba_distribution(logits)

    @torch.no_grad()
    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """The action for an observation as its env gives it, or those for a batch, and `state`."""
        batch, is_batch = self.obs_to_tensor(observation)
        actions = self._scored(batch, action_masks).choose(deterministic)[0].cpu().numpy()
        return actions if is_batch else actions.squeeze(0), state


def save_policy(model: Any, path: str | os.PathLike[str]) -> None:
    """Save a model's `MoveScorerPolicy` as a weights file, which plays without torch.

    `model` is a MaskablePPO model or its policy, trained on any form of observation.
    """
    if not isinstance(path, str | os.PathLike):
        raise CubistError(f"save_policy takes a model and then a path, not {quote(path)}")
    policy = policy_of(model)
    if not isinstance(policy, MoveScorerPolicy):
        raise CubistError(
            f"only a MoveScorerPolicy can be saved as weights, not a {type(policy).__name__}; "
            "save any other MaskablePPO model with its own save(), and play it as sb3:FILE"
        )
    to_weights("policy", policy.scorer).save(path)
