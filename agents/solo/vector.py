"""The vector form of the one-seat env, which `gymnasium.make_vec` gives."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cubist_env import CubistError
from cubist_env.checks import as_whole, quote, whole_number
from cubist_env.envs.options import METADATA, render, reset_options
from cubist_env.kernels.structs import Flags
from cubist_env.packed import Players
from cubist_env.rules.actions import ACTIONS
from cubist_env.seeds import Seeds

from .env import OneSeatEnv, env_games
from .games import SoloGames, SoloOptions
from .opponents import Opponents

# Besides two steps, the batched space holds two bounds and two flags for each number of a row.
_COPIES = 6


class CubistVectorEnv(OneSeatEnv, VectorEnv[Any, Any, Any]):
    """Many one-seat envs, stepped in one call.

    A game that ends is dealt anew by the next step, which ignores that row's action.

    Args:
        num_envs: The number of rows, each of which plays one game after another.
        players: A table size from 2 to 4, or several that the rows take in turn.
        opponents: As for `CubistEnv`.
        max_episode_steps: Truncate a game after this many steps, as Gymnasium's `TimeLimit` does.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        players: Players = 2,
        opponents: Opponents = "greedy",
        *,
        max_episode_steps: int | None = None,
        **given: Unpack[SoloOptions],
    ) -> None:
        self._set_up(env_games(num_envs, players, opponents, given), max_episode_steps)

    def _set_up(self, games: SoloGames, max_episode_steps: int | None = None) -> None:
        super()._set_up(games)
        self.num_envs = num_envs = len(games.seats)
        games.options.require_memory(num_envs, _COPIES)
        self._lengths, self._most_steps = np.zeros(num_envs, np.int64), np.inf
        if max_episode_steps is not None and as_whole(max_episode_steps) != -1:  # as in `make`
            self._most_steps = whole_number("max_episode_steps", max_episode_steps, 1)
        self.single_observation_space = games.observation_space()
        self.single_action_space = Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game in every row, or in some.

        Args:
            seed: One number, to which each row adds its own, or a number or None for each row.
            options: `"position"` is where to start instead of a deal: one position or one a row,
                each a `Game`, its `to_dict()` or a position file, or else a `States`.
                `"reset_mask"` has a bool for each row, and only the True ones are reset.

        Returns:
            The observations, and infos with `action_mask` and `seat`.
        """
        positions, mask = reset_options(options, "position", "reset_mask")
        chosen, seeds = self._chosen(mask), seed
        if not (seed is None or isinstance(seed, Sequence) or np.ndim(seed)):
            seeds = range(first := whole_number("seed", seed, 0), first + self.num_envs)
        self._games.reset(seeds, positions, chosen.nonzero()[0])
        super().reset(seed=as_whole(seed))
        self._lengths[chosen] = 0
        return self._view(chosen)

    def _chosen(self, mask: Any) -> Flags:
        if mask is None:
            return np.ones(self.num_envs, bool)
        flags = mask.tolist() if hasattr(mask, "tolist") else mask
        is_row = isinstance(flags, list | tuple) and len(flags) == self.num_envs
        if not (is_row and all(isinstance(flag, bool | np.bool_) for flag in flags) and any(flags)):
            raise CubistError(
                f"reset_mask must be {self.num_envs} bools, at least one True, not {quote(mask)}"
            )
        return np.array(flags)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Play a whole number a row, from a list, an array or a tensor, and the bots' turns."""
        games, waiting = self._games, self._games.stopped.nonzero()[0]
        rewards, terminated, truncated = games.step(actions)
        games.restart(waiting)
        self._lengths += 1
        self._lengths[waiting] = 0
        observations, infos = self._view(np.ones(self.num_envs, bool))
        ended = games.stopped.nonzero()[0]
        for row, ending in zip(ended.tolist(), games.endings(ended, numeric=True), strict=True):
            self._add_info(infos, ending, row)
        out_of_steps = self._lengths >= self._most_steps
        games.stopped |= out_of_steps
        return observations, rewards, terminated, truncated | out_of_steps, infos

    def _view(self, chosen: Flags) -> tuple[Any, dict[str, Any]]:
        observations, masks = self._show()
        infos = {"action_mask": masks, "seat": self._games.seats.copy()}
        return observations, infos | {f"_{key}": chosen.copy() for key in infos}

    def render(self) -> Any:
        """A tuple of each row's table, as `render_mode` asks."""
        tables = self._games.tables
        return tuple(render(tables.game(row), self.render_mode) for row in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        """For `close`: end the processes of any opponents that are programs."""
        self._games.close()
