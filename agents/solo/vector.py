"""The vector form of the one-seat env, which `gymnasium.make_vec` gives."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from cubist_env import CubistError, Rules, States
from cubist_env.checks import as_whole, quote, whole_number
from cubist_env.dealing import Decks, Players, require_rows
from cubist_env.envs.options import RENDER_MODES, check_render_mode, render, reset_options
from cubist_env.kernels.structs import Flags
from cubist_env.rules.actions import ACTIONS
from cubist_env.seeds import Seeds

from .games import SoloGames, seeds_by_row
from .opponents import Opponents

# Besides two steps, the batched space holds two bounds and two flags for each number of a row.
_COPIES = 6


class CubistVectorEnv(VectorEnv[Any, Any, Any]):
    """Many one-seat envs, stepped in one call.

    A game that ends is dealt anew by the next step, which ignores that row's action.

    Args:
        num_envs: The number of rows, each of which plays one game after another.
        players: A table size from 2 to 4, or several that the rows take in turn.
        opponents: An agent, its class, its name or its path. Or a pool from which each other seat
            is drawn for each game: a list of those, or a dict of them and their weights. A bot with
            only `act` is made or copied for each game.
        render_mode: `"human"` prints the table at every step. With `"ansi"`, `render` gives it
            as text, and with `"rgb_array"` as a picture.
        seat: The learner's seat. By default it is drawn for each game.
        deck: A `Deck`, a deck file or a shipped deck's name, or several that the rows take in
            turn. A row keeps its deck and table size, so too few rows for them all are refused.
        neighbours: The rule option of that name, as in `Rules`.
        mirrors: The rule option of that name, as in `Rules`.
        rules: The rule options.
        reward: `"win"` pays only at the end. `"score"` also pays for points as they are gained.
        max_rounds: The game is truncated this many rounds after its start. None is no limit.
        mask: `"legal"`, or `"sensible"` to leave out the moves that waste dice.
        move_features: Whether to add a row of features for each move that the mask allows.
        observation: `"unscaled"` for whole numbers as float32, `"int8"` for the same as int8, or
            `"float"` for each divided by its upper bound. Move features take the same form.
            `"planes"` gives a dict of `planes` and `vector` for a convolutional network, and float
            move features.
        on_illegal: `"raise"` an `IllegalMove`, or `"forfeit"` the game. `"limited"` forfeits in
            the first 50 steps that have an illegal action, as API checkers need, and then raises.
        threads: The number of threads that share the rows.
        max_episode_steps: Truncate a game after this many steps, as Gymnasium's `TimeLimit` does.
    """

    metadata = {
        "render_modes": RENDER_MODES,
        "render_fps": 2,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        players: Players = 2,
        opponents: Opponents = "greedy",
        *,
        render_mode: str | None = None,
        seat: int | None = None,
        deck: Decks = None,
        neighbours: str = "all",
        mirrors: bool = False,
        rules: Rules | None = None,
        reward: str = "score",
        max_rounds: int | None = 60,
        mask: str = "sensible",
        move_features: bool = False,
        observation: str = "unscaled",
        on_illegal: str = "limited",
        threads: int = 1,
        max_episode_steps: int | None = None,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._games = SoloGames(
            num_envs,
            players,
            opponents,
            seat=seat,
            deck=deck,
            neighbours=neighbours,
            mirrors=mirrors,
            rules=rules,
            reward=reward,
            max_rounds=max_rounds,
            mask=mask,
            move_features=move_features,
            observation=observation,
            on_illegal=on_illegal,
            threads=threads,
        )
        self._set_up(max_episode_steps)
        require_rows(self.num_envs, players, deck)

    def _set_up(self, max_episode_steps: int | None) -> None:
        self.num_envs = num_envs = len(self._games.seats)
        self._games.options.require_memory(num_envs, _COPIES)
        self._lengths, self._most_steps = np.zeros(num_envs, np.int64), np.inf
        if max_episode_steps is not None and as_whole(max_episode_steps) != -1:  # as in `make`
            self._most_steps = whole_number("max_episode_steps", max_episode_steps, 1)
        self.single_observation_space = self._games.observation_space()
        self.single_action_space = Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._masks: NDArray[np.bool_] | None = None

    @property
    def states(self) -> States:
        """A copy of the positions in play, without their luck."""
        return self._games.tables.positions()

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the pool of opponents. Games in play go on with those at the same places in it.

        Args:
            opponents: As when the env is made.
        """
        self._games.set_opponents(opponents)

    def action_masks(self) -> NDArray[np.bool_]:
        """(rows, 672): the actions on offer."""
        if self._masks is None:
            raise CubistError("call reset() first")
        return self._masks.copy()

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
        chosen, seeds = self._chosen(mask), seeds_by_row(seed, self.num_envs)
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
        """Play the learner's move in each row, and any turns of the bots that follow.

        Args:
            actions: A whole number a row, as a list, an array or a tensor.

        Returns:
            The observations, rewards, terminations, truncations and infos.
        """
        games, waiting = self._games, self._games.stopped.nonzero()[0]
        rewards, terminated, truncated = games.step(actions)
        games.restart(waiting)
        self._lengths += 1
        self._lengths[waiting] = 0
        observations, infos = self._view(np.ones(self.num_envs, bool))
        ended = games.stopped.nonzero()[0]
        for row, ending in zip(ended.tolist(), games.numeric_endings(ended), strict=True):
            self._add_info(infos, ending, row)
        out_of_steps = self._lengths >= self._most_steps
        games.stopped |= out_of_steps
        return observations, rewards, terminated, truncated | out_of_steps, infos

    def _view(self, chosen: Flags) -> tuple[Any, dict[str, Any]]:
        observations, masks = self._games.view(self._games.tables.rows)
        self._masks = masks != 0
        if self.render_mode == "human":
            self.render()
        infos = {"action_mask": masks, "seat": self._games.seats.copy()}
        return observations, infos | {f"_{key}": chosen.copy() for key in infos}

    def render(self) -> Any:
        """A tuple of each row's table, as `render_mode` asks."""
        tables = self._games.tables
        return tuple(render(tables.game(row), self.render_mode) for row in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        """For `close`: end the processes of any opponents that are programs."""
        self._games.close()
