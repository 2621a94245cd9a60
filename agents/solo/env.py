"""The one-seat Gymnasium env, `Cubist-v0`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from cubist_env import CubistError, Game, IllegalMove, Move, Rules
from cubist_env.arguments import whole_number
from cubist_env.engine import (
    ACTIONS,
    ONLY_ROW,
    RENDER_MODES,
    Decks,
    check_render_mode,
    render,
)

from .games import Opponents, SoloGames, row_of


class CubistEnv(gymnasium.Env[Any, Any]):
    """One seat against bots. A step is one move, and then the bots' turns if it was `end`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}

    def __init__(
        self,
        players: int = 2,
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
            1,
            whole_number("players", players, 2, 4),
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
        self.observation_space = self._games.observation_space()
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self._mask: NDArray[np.int8] | None = None

    @property
    def game(self) -> Game:
        """A copy of the game in play, with the same luck."""
        return self._games.tables.game(0)

    def action_masks(self) -> NDArray[np.bool_]:
        if self._mask is None:
            raise CubistError("call reset() first")
        return self._mask != 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal a game, or start from `options["position"]`, a `Game` or its `to_dict()`."""
        seed = None if seed is None else whole_number("seed", seed, 0)
        super().reset(seed=seed)
        self._games.reset(None if seed is None else [seed], (options or {}).get("position"))
        return self._view()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._mask is None or self._games.stopped[0]:
            raise CubistError("no game is in play: call reset() before step()")
        try:
            number, unread = int(Move.parse(action)), {}
        except IllegalMove as error:
            if not self._games.options.forfeit:
                raise
            number, unread = -1, {"forfeit": str(error)}
        rewards, terminated, truncated = self._games.step([number])
        observation, info = self._view()
        if self._games.stopped[0]:
            info |= self._games.endings(ONLY_ROW)[0] | unread
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def _view(self) -> tuple[Any, dict[str, Any]]:
        observations, masks = self._games.view(ONLY_ROW)
        self._mask = masks[0].copy()
        if self.render_mode == "human":
            self.render()
        return row_of(observations, 0), {"action_mask": masks[0], "seat": int(self._games.seats[0])}

    def render(self) -> Any:
        return render(self.game, self.render_mode)
