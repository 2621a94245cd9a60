"""The one-seat env as a native SB3 `VecEnv`."""

import time
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Unpack

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from cubist_env import CubistError, States
from cubist_env.checks import whole_number
from cubist_env.declared import options_of
from cubist_env.envs.options import METADATA, render, reset_options
from cubist_env.kernels.structs import Floats
from cubist_env.packed import Players
from cubist_env.rules.actions import ACTIONS

from ..solitaire.env import SolitaireGames, SolitaireOptions
from ..solitaire.task import CardsLike
from ..solo.env import OneSeatEnv, env_games
from ..solo.games import SoloGames, SoloOptions, row_of
from ..solo.opponents import Opponents
from .packing import packed_space, rows_in_use


class CubistVecEnv(OneSeatEnv, VecEnv):
    """Many one-seat envs as an SB3 `VecEnv`. A game that ends is dealt anew in the same step.

    Its arguments are those of `CubistVectorEnv`. `move_features="packed"` adds `move_offsets`, as
    in a `Step`, and needs `MoveScorerPolicy` and `PackedRolloutBuffer`. In its methods, `indices`
    is a row or several, and by default all.
    """

    def __init__(
        self,
        num_envs: int,
        players: Players = 2,
        opponents: Opponents = "greedy",
        **given: Unpack[SoloOptions],
    ) -> None:
        self._set_up(env_games(num_envs, players, opponents, given))

    def _set_up(self, games: SoloGames) -> None:
        super()._set_up(games)
        count, options = len(games.seats), games.options
        self._attributes: dict[str, dict[int, Any]] = {}  # what `set_attr` was given, by row
        space = packed_space(options.observation) if options.packed else games.observation_space()
        VecEnv.__init__(self, count, space, Discrete(ACTIONS))
        self.metadata = dict(METADATA)
        self._returns, self._lengths = np.zeros(count), np.zeros(count, int)
        self._started, self._actions = time.time(), None
        self._next_seeds: Any = None
        self._next_positions: Any = None

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seeds of the next `reset`, and give them. Row N adds N. None picks a seed."""
        self._next_seeds = super().seed(None if seed is None else whole_number("seed", seed, 0))
        return self._next_seeds

    def set_options(self, options: Any = None) -> None:
        """Set the next `reset`'s one option, `"position"`, in one dict or in a dict a row."""
        by_row = options if isinstance(options, list | tuple) else [options] * self.num_envs
        if len(by_row) != self.num_envs:
            raise CubistError(f"set_options takes one dict, or a list of {self.num_envs}")
        positions = [reset_options(each, "position")[0] for each in by_row]
        for row, each in enumerate(positions):
            if isinstance(each, States | list | tuple) and len(each) == self.num_envs:
                positions[row] = each[row]
        self._next_positions = deepcopy(positions)

    def reset(self) -> Any:
        """Start a game in every row, and give the observations. It uses up seeds and options."""
        self._games.reset(self._next_seeds, self._next_positions)
        self._next_seeds = self._next_positions = None
        self._returns[:], self._lengths[:] = 0, 0
        observations, self.reset_infos = self._view()
        return observations

    def _view(self) -> tuple[Any, list[dict[str, Any]]]:
        observations, masks = self._show()
        seats = zip(masks, self._games.seats.tolist(), strict=True)
        return observations, [{"action_mask": mask, "seat": seat} for mask, seat in seats]

    def step_async(self, actions: Any) -> None:
        """Take the actions for `step_wait`: one a row, as a list, an array or a tensor."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Play the actions, and give the observations, rewards, dones and infos.

        Where a game has stopped, the info has `terminal_observation`, `TimeLimit.truncated`,
        `episode`, the learner's `share` of the win, and its `opponents` by their place in the pool.
        """
        games = self._games
        rewards, terminated, truncated = games.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        ended = games.stopped.nonzero()[0]
        endings, last = games.endings(ended), games.view(ended)[0]
        for index, (row, ending) in enumerate(zip(ended.tolist(), endings, strict=True)):
            ending["seat"] = int(games.seats[row])
            ending["opponents"] = games.opponents_in(row)
            seen = row_of(last, index)
            ending["terminal_observation"] = rows_in_use(seen) if games.options.packed else seen
            ending["TimeLimit.truncated"] = bool(truncated[row])
            ending["episode"] = {
                "r": float(self._returns[row]),
                "l": int(self._lengths[row]),
                "t": round(time.time() - self._started, 6),
            }
        self._returns[ended], self._lengths[ended] = 0, 0
        games.restart(ended)
        observations, infos = self._view()
        for row, ending in zip(ended.tolist(), endings, strict=True):
            self.reset_infos[row], infos[row] = infos[row], infos[row] | ending
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def _rows(self, indices: Any) -> list[int]:
        count = self.num_envs
        if indices is None:
            return list(range(count))
        listed = indices if np.iterable(indices) else [indices]
        return [whole_number("an index", each, -count, count - 1) % count for each in listed]

    def has_attr(self, attr_name: str) -> bool:
        """Whether every row has an attribute."""
        return attr_name in ("game", "states") or super().has_attr(attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of each row's env. `"game"` is a copy of the row's game."""
        return [self._attribute(attr_name, row) for row in self._rows(indices)]

    def _attribute(self, name: str, row: int) -> Any:
        if name == "game":
            return self._games.tables.shown_game(row)
        if name == "states":
            return States.of(self._games.tables.game(row))
        if name in ("action_masks", "render"):
            return lambda: self.env_method(name, indices=row)[0]
        given = self._attributes.get(name, {})
        return given[row] if row in given else getattr(self, name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Give rows an attribute of your own. The env's options and attributes are refused."""
        if attr_name in ("players", "opponents", "game", *options_of(SoloOptions), *dir(self)):
            raise CubistError(
                f"{attr_name} cannot be set: the games of a CubistVecEnv share their options, "
                "which are fixed when it is made, apart from set_opponents()"
            )
        rows = self._rows(indices)
        self._attributes.setdefault(attr_name, {}).update(dict.fromkeys(rows, value))

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        """Call a method of each row's env, and give the results.

        The methods are `"action_masks"`, `"render"`, `"get_wrapper_attr"` and, for all the rows at
        once, `"set_opponents"`.
        """
        rows = self._rows(indices)
        if method_name == "action_masks":
            return self.action_masks()[rows]
        if method_name == "render":
            return [render(game, self.render_mode) for game in self.get_attr("game", rows)]
        if method_name == "get_wrapper_attr":
            return self.get_attr(*args, *kwargs.values(), indices=rows)  # type: ignore[misc]
        if method_name != "set_opponents":
            raise AttributeError(f"the games of a CubistVecEnv have no method {method_name!r}")
        if len(set(rows)) < self.num_envs:
            raise CubistError("the games of a CubistVecEnv share their opponents: give no indices")
        self.set_opponents(*args, **kwargs)
        return [None] * len(rows)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """True for `Monitor` alone, since episodes are reported as it would report them."""
        return [wrapper_class.__name__ == "Monitor" for _ in self._rows(indices)]

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        """A picture of each row's table."""
        return [render(game, "rgb_array") for game in self.get_attr("game")]

    def render(self, mode: str | None = None) -> Any:
        """All the tables: printed, as one text, or tiled in a picture, as `render_mode` asks."""
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n\n".join(self.env_method("render"))
        if self.render_mode is None and mode is None:
            self.env_method("render")
            return None
        return super().render(mode)

    def close(self) -> None:
        """End the processes of any opponents that are programs."""
        self._games.close()


class SolitaireVecEnv(CubistVecEnv):
    """Many `SolitaireEnv`s, stepped in one call as the rows of a `CubistVecEnv` are."""

    _games: SolitaireGames

    def __init__(
        self, num_envs: int, cards: CardsLike = None, **given: Unpack[SolitaireOptions]
    ) -> None:
        self._set_up(SolitaireGames(num_envs, cards, **given))

    def action_costs(self) -> Floats:
        """(rows, 672): the expected turns that each action loses. It is infinite if illegal."""
        return self._games.action_costs()

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """As for `CubistVecEnv`, and also `"action_costs"`."""
        if method_name == "action_costs":
            return self.action_costs()[self._rows(indices)]
        return super().env_method(method_name, *args, indices=indices, **kwargs)
