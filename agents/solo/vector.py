"""The vector form of the one-seat env, which `gymnasium.make_vec` gives."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from cubist_env import CubistError, Rules, States
from cubist_env.engine import ACTIONS, RENDER_MODES, Decks, Players, check_render_mode, render
from cubist_env.seeds import Seeds

from .games import Opponents, SoloGames, seeds_by_row


class CubistVectorEnv(VectorEnv[Any, Any, Any]):
    """A game that ends is dealt anew by the next step, which ignores that row's action."""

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
        """Change the pool of opponents. Games in play go on with those at the same places in it."""
        self._games.set_opponents(opponents)

    def action_masks(self) -> NDArray[np.bool_]:
        if self._masks is None:
            raise CubistError("call reset() first")
        return self._masks.copy()

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options["position"]` is one position to start from, or one a row."""
        self._games.reset(seeds_by_row(seed, self.num_envs), (options or {}).get("position"))
        return self._view()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        waiting = self._games.stopped.nonzero()[0]
        rewards, terminated, truncated = self._games.step(actions)
        self._games.restart(waiting)
        observations, infos = self._view()
        ended = self._games.stopped.nonzero()[0]
        for row, ending in zip(ended.tolist(), self._games.endings(ended), strict=True):
            self._add_info(infos, ending, row)
        return observations, rewards, terminated, truncated, infos

    def _view(self) -> tuple[Any, dict[str, Any]]:
        observations, masks = self._games.view(self._games.tables.rows)
        self._masks = masks != 0
        infos = {"action_mask": masks, "seat": self._games.seats.copy()}
        return observations, infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}

    def render(self) -> Any:
        tables = self._games.tables
        return tuple(render(tables.game(row), self.render_mode) for row in range(self.num_envs))
