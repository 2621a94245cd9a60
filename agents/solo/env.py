"""The one-seat Gymnasium env, `Cubist-v0`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from cubist_env import CubistError, Game, IllegalMove, Rules
from cubist_env.checks import whole_number
from cubist_env.dealing import Decks, require_rows
from cubist_env.envs.options import (
    RENDER_MODES,
    check_render_mode,
    read_action,
    render,
    reset_options,
)
from cubist_env.packed import ONLY_ROW
from cubist_env.rules.actions import ACTIONS

from .games import SoloGames, row_of
from .opponents import Opponents


class CubistEnv(gymnasium.Env[Any, Any]):
    """One seat against bots. A step is one move, and then the bots' turns if it was `end`.

    Args:
        players: The table size, from 2 to 4.
        opponents: An agent, its class, its name or its path. Or a pool from which each other seat
            is drawn for each game: a list of those, or a dict of them and their weights. A bot with
            only `act` is made or copied for each game.
        render_mode: `"human"` prints the table at every step. With `"ansi"`, `render` gives it
            as text, and with `"rgb_array"` as a picture.
        seat: The learner's seat. By default it is drawn for each game.
        deck: A `Deck`, a deck file or a shipped deck's name. By default the standard deck.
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
        threads: The number of threads that compiled work may use.
    """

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
        observation: str = "unscaled",
        on_illegal: str = "limited",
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
            observation=observation,
            on_illegal=on_illegal,
            threads=threads,
        )
        require_rows(1, players, deck)
        self._set_up()

    def _set_up(self) -> None:
        self.observation_space = self._games.observation_space()
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self._mask: NDArray[np.int8] | None = None

    @property
    def game(self) -> Game:
        """A copy of the game in play, with other rolls and draws to come."""
        return self._games.tables.shown_game(0)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the pool of opponents. A game in play goes on with those at the same places in it.

        Args:
            opponents: As when the env is made.
        """
        self._games.set_opponents(opponents)

    def action_masks(self) -> NDArray[np.bool_]:
        """(672,): the actions on offer, under the name that MaskablePPO looks for."""
        if self._mask is None:
            raise CubistError("call reset() first")
        return self._mask != 0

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
        if self._mask is None or self._games.stopped[0]:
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
        observations, masks = self._games.view(ONLY_ROW)
        self._mask = masks[0].copy()
        if self.render_mode == "human":
            self.render()
        return row_of(observations, 0), {"action_mask": masks[0], "seat": int(self._games.seats[0])}

    def render(self) -> Any:
        """The table, as `render_mode` asks."""
        return render(self.game, self.render_mode)

    def close(self) -> None:
        """End the processes of any opponents that are programs."""
        self._games.close()
