"""The one-seat env as a native SB3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from cubist_env import CubistError, Rules, States
from cubist_env.engine import ACTIONS, RENDER_MODES, Decks, Players, check_render_mode, render

from ..solo.games import Opponents, SoloGames, row_of


class CubistVecEnv(VecEnv):
    """Takes the options of the one-seat env. A game that ends is dealt anew in the same step."""

    def __init__(
        self,
        num_envs: int,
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
        on_illegal: str = "forfeit",
        threads: int = 1,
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
            on_illegal=on_illegal,
            threads=threads,
        )
        self.num_envs = num_envs
        super().__init__(num_envs, self._games.observation_space(), Discrete(ACTIONS))
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # type: ignore[dict-item]
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, int)
        self._masks = np.zeros((num_envs, ACTIONS), bool)
        self._started = time.time()

    @property
    def states(self) -> States:
        """A copy of the positions in play, without their luck."""
        return self._games.tables.positions()

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the pool of opponents. Games in play go on with those at the same places in it."""
        self._games.set_opponents(opponents)

    def action_masks(self) -> NDArray[np.bool_]:
        return self._masks.copy()

    def reset(self) -> Any:
        positions = [options["position"] for options in self._options if "position" in options]
        if 0 < len(positions) < self.num_envs:
            raise CubistError("give a position in the options of every env, or of none")
        self._games.reset(None if self._seeds[0] is None else self._seeds, positions or None)  # type: ignore[arg-type]
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        observations, self.reset_infos = self._view()
        return observations

    def _view(self) -> tuple[Any, list[dict[str, Any]]]:
        observations, masks = self._games.view(self._games.tables.rows)
        self._masks = masks != 0
        seats = zip(masks, self._games.seats.tolist(), strict=True)
        return observations, [{"action_mask": mask, "seat": seat} for mask, seat in seats]

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        games = self._games
        rewards, terminated, truncated = games.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        ended = games.stopped.nonzero()[0]
        endings, last = games.endings(ended), games.view(ended)[0]
        for index, (row, ending) in enumerate(zip(ended.tolist(), endings, strict=True)):
            ending["seat"] = int(games.seats[row])
            ending["opponents"] = self._opponents(row)
            ending["terminal_observation"] = row_of(last, index)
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
            infos[row] |= ending
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def _opponents(self, row: int) -> list[int]:
        """The places in the pool of the agents that a row's game was played against."""
        seated = self._games.runner.seated[row, : self._games.tables.fields["players"][row]]
        return seated[seated >= 0].tolist()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._get_indices(indices)
        if attr_name == "game":
            return [self._games.tables.game(row) for row in rows]
        return [getattr(self, attr_name) for _ in rows]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise CubistError("the games of a CubistVecEnv share their options, fixed when it is made")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"the games of a CubistVecEnv have no method {method_name!r}")
        return self._masks[list(self._get_indices(indices))]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # It reports episodes as a Monitor would, but its dones are exact without one.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        return [render(game, "rgb_array") for game in self.get_attr("game")]

    def close(self) -> None:
        """There is nothing to release."""
