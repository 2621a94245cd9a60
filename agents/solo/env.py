"""The one-seat Gymnasium env, `Cubist-v0`, and what it shares with its vector forms."""

from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray

from cubist_env import CubistError, Game, IllegalMove, States
from cubist_env.checks import whole_number
from cubist_env.envs.options import METADATA, read_action, render, reset_options
from cubist_env.kernels.structs import Codes
from cubist_env.packed import ONLY_ROW, Players, require_rows
from cubist_env.rules.actions import ACTIONS

from .games import SoloGames, SoloOptions, row_of
from .opponents import Opponents


class OneSeatEnv:
    """An env over `SoloGames`. A subclass gives it the interface of one library."""

    def _set_up(self, games: SoloGames) -> None:
        self._games, self.render_mode = games, games.render_mode
        self._masks: NDArray[np.bool_] | None = None

    @property
    def states(self) -> States:
        """A copy of the positions in play, without their luck."""
        return self._games.tables.positions()

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the pool of opponents. Games in play go on with those at the same places in it."""
        self._games.set_opponents(opponents)

    def action_masks(self) -> NDArray[np.bool_]:
        """(rows, 672): the actions on offer."""
        if self._masks is None:
            raise CubistError("call reset() first")
        return self._masks.copy()

    def _show(self) -> tuple[Any, Codes]:
        """Every row's observation and mask, after a reset or a step."""
        games = self._games
        observations, masks = games.view(games.tables.rows, games.options.packed)
        self._masks = masks != 0
        if self.render_mode == "human":
            self.render()  # type: ignore[attr-defined]
        return observations, masks


def env_games(count: int, players: Players, opponents: Opponents, given: SoloOptions) -> SoloGames:
    """The games of an env, which must have a row for each deck and table size."""
    games = SoloGames(count, players, opponents, **given)
    require_rows(len(games.seats), players, given.get("deck"))
    return games


class CubistEnv(OneSeatEnv, gymnasium.Env[Any, Any]):
    """One seat against bots. A step is one move, and then the bots' turns if it was `end`.

    Args:
        players: The table size, from 2 to 4.
        opponents: An agent, its class, its name or its path. Or a pool from which each other seat
            is drawn for each game: a list of those, or a dict of them and their weights. A bot with
            only `act` is made or copied for each game.
    """

    metadata = dict(METADATA)

    def __init__(
        self, players: int = 2, opponents: Opponents = "greedy", **given: Unpack[SoloOptions]
    ) -> None:
        players = whole_number("players", players, 2, 4)
        self._set_up(env_games(1, players, opponents, given))

    def _set_up(self, games: SoloGames) -> None:
        super()._set_up(games)
        self.observation_space = games.observation_space()
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)

    @property
    def game(self) -> Game:
        """A copy of the game in play, with other rolls and draws to come."""
        return self._games.tables.shown_game(0)

    def action_masks(self) -> NDArray[np.bool_]:
        """(672,): the actions on offer, under the name that MaskablePPO looks for."""
        return super().action_masks()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game, and play the bots' turns up to the learner's first.

        Args:
            seed: Settles this game and those after it. None goes on to the next.
            options: `"position"` is where to start instead of a deal: a `Game`, its `to_dict()`,
                a position file or a `States` of one row.

        Returns:
            The observation, and an info with `action_mask` and `seat`.
        """
        seed = None if seed is None else whole_number("seed", seed, 0)
        (position,) = reset_options(options, "position")
        super().reset(seed=seed)
        self._games.reset(None if seed is None else [seed], position)
        return self._view()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's move, and any turns of the bots that follow.

        Args:
            action: A `Move`, its notation, or anything that holds one whole number.

        Returns:
            The observation, reward, termination, truncation and info. At the end the info has the
            learner's `share` of the win, and after a forfeit the reason in `forfeit`.
        """
        if self._masks is None or self._games.stopped[0]:
            raise CubistError("no game is in play: call reset() before step()")
        try:
            number, unread = read_action(action), {}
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
        observations, masks = self._show()
        return row_of(observations, 0), {"action_mask": masks[0], "seat": int(self._games.seats[0])}

    def render(self) -> Any:
        """The table, as `render_mode` asks."""
        return render(self.game, self.render_mode)

    def close(self) -> None:
        """End the processes of any opponents that are programs."""
        self._games.close()
