"""The one-seat env as a native SB3 `VecEnv`."""

import inspect
import time
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from cubist_env import CubistError, Rules, States
from cubist_env.checks import quote, whole_number
from cubist_env.dealing import Decks, Players, require_rows
from cubist_env.envs.options import RENDER_MODES, check_render_mode, render, reset_options
from cubist_env.formats.decks import DeckLike
from cubist_env.kernels.structs import Floats
from cubist_env.rules.actions import ACTIONS

from ...solitaire.episodes import SolitaireGames
from ...solitaire.task import CardsLike
from ...solo.games import SoloGames, row_of
from ...solo.opponents import Opponents
from ..packing import packed_space, rows_in_use


class CubistVecEnv(VecEnv):
    """Many one-seat envs as an SB3 `VecEnv`. A game that ends is dealt anew in the same step.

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
        move_features: Whether to add a row of features for each move that the mask allows. With
            `True` each game has 200 rows. `"packed"` gives only those in use, with `move_offsets`
            as in a `Step`. It is faster, and needs `MoveScorerPolicy` and `PackedRolloutBuffer`.
        observation: `"unscaled"` for whole numbers as float32, `"int8"` for the same as int8, or
            `"float"` for each divided by its upper bound. Move features take the same form.
            `"planes"` gives a dict of `planes` and `vector` for a convolutional network, and float
            move features.
        on_illegal: `"raise"` an `IllegalMove`, or `"forfeit"` the game. `"limited"` forfeits in
            the first 50 steps that have an illegal action, as API checkers need, and then raises.
        threads: The number of threads that share the rows.
    """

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
        move_features: bool | Literal["packed"] = False,
        observation: str = "unscaled",
        on_illegal: str = "limited",
        threads: int = 1,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._is_packed = isinstance(move_features, str)
        if self._is_packed and move_features != "packed":
            raise CubistError(
                f"move_features is True, False or 'packed', not {quote(move_features)}"
            )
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
            move_features=True if isinstance(move_features, str) else move_features,
            observation=observation,
            on_illegal=on_illegal,
            threads=threads,
        )
        self.num_envs = num_envs = len(self._games.seats)
        require_rows(num_envs, players, deck)
        self._attributes: dict[str, dict[int, Any]] = {}  # what `set_attr` was given, by row
        space = packed_space(observation) if self._is_packed else self._games.observation_space()
        super().__init__(num_envs, space, Discrete(ACTIONS))
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # type: ignore[dict-item]
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, int)
        self._masks = np.zeros((num_envs, ACTIONS), bool)
        self._started, self._actions = time.time(), None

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
        return self._masks.copy()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Set the seeds of the next `reset`, and give them.

        Args:
            seed: A number, to which each row adds its own. None picks one.
        """
        return super().seed(None if seed is None else whole_number("seed", seed, 0))

    def reset(self) -> Any:
        """Start a game in every row, and give the observations.

        It uses up what `seed` and `set_options` were given. The one option is `"position"`, as in
        the one-seat env.
        """
        if not isinstance(self._options, Sequence) or len(self._options) != self.num_envs:
            raise CubistError(f"set_options takes one dict, or a list of {self.num_envs}")
        positions = [reset_options(options, "position")[0] for options in self._options]
        # A dict of options is copied to every row, each of which takes its own row of a States.
        for row, each in enumerate(positions):
            if isinstance(each, States | list | tuple) and len(each) == self.num_envs:
                positions[row] = each[row]
        self._games.reset(None if self._seeds[0] is None else self._seeds, positions)  # type: ignore[arg-type]
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        observations, self.reset_infos = self._view()
        return observations

    def _view(self) -> tuple[Any, list[dict[str, Any]]]:
        observations, masks = self._games.view(self._games.tables.rows, self._is_packed)
        self._masks = masks != 0
        if self.render_mode == "human":
            self.render()
        seats = zip(masks, self._games.seats.tolist(), strict=True)
        return observations, [{"action_mask": mask, "seat": seat} for mask, seat in seats]

    def step_async(self, actions: Any) -> None:
        """Take the actions for `step_wait` to play.

        Args:
            actions: A whole number a row, as a list, an array or a tensor.
        """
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
            ending["opponents"] = self._opponents(row)
            seen = row_of(last, index)
            ending["terminal_observation"] = rows_in_use(seen) if self._is_packed else seen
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

    def _opponents(self, row: int) -> list[int]:
        """The places in the pool of the agents that a row's game was played against."""
        seated = self._games.runner.seated[row, : self._games.tables.fields["players"][row]]
        return seated[seated >= 0].tolist()

    def _get_indices(self, indices: Any) -> list[int]:
        count = self.num_envs
        if indices is None:
            return list(range(count))
        listed = indices if np.iterable(indices) else [indices]
        return [whole_number("an index", each, -count, count - 1) % count for each in listed]

    def has_attr(self, attr_name: str) -> bool:
        """Whether every row has an attribute.

        Args:
            attr_name: Its name.
        """
        return attr_name in ("game", "states") or super().has_attr(attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of each row's env.

        Args:
            attr_name: `"game"` for a copy of the row's game, or any other attribute.
            indices: A row or several. By default all.
        """
        return [self._attribute(attr_name, row) for row in self._get_indices(indices)]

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
        """Give rows an attribute of your own. The env's options and attributes are refused.

        Args:
            attr_name: Its name.
            value: Its value.
            indices: A row or several. By default all.
        """
        options = inspect.signature(CubistVecEnv).parameters
        if attr_name in (*options, *dir(self), "game"):
            raise CubistError(
                f"{attr_name} cannot be set: the games of a CubistVecEnv share their options, "
                "which are fixed when it is made, apart from set_opponents()"
            )
        rows = self._get_indices(indices)
        self._attributes.setdefault(attr_name, {}).update(dict.fromkeys(rows, value))

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        """Call a method of each row's env, and give the results.

        Args:
            method_name: `"action_masks"`, `"render"` or `"get_wrapper_attr"`. Or, for all the
                rows at once, `"set_opponents"`.
            *args: The method's arguments.
            indices: A row or several. By default all.
            **kwargs: Its keyword arguments.
        """
        rows = self._get_indices(indices)
        if method_name == "action_masks":
            return self._masks[rows]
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
        """True for `Monitor` alone, since episodes are reported as it would report them.

        Args:
            wrapper_class: The wrapper to ask about.
            indices: A row or several. By default all.
        """
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        """A picture of each row's table."""
        return [render(game, "rgb_array") for game in self.get_attr("game")]

    def render(self, mode: str | None = None) -> Any:
        """All the tables: printed, as one text, or tiled in one picture, as `render_mode` asks.

        Args:
            mode: If given, it should be the env's `render_mode`.
        """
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
    """Many solitaire envs, stepped in one call as those of a `CubistVecEnv` are.

    Args:
        num_envs: The number of rows, each of which plays one episode after another.
        cards: As for `SolitaireEnv`, whose other arguments it also takes by name.
        move_features: As for `CubistVecEnv`.
    """

    _games: SolitaireGames

    def __init__(
        self,
        num_envs: int,
        cards: CardsLike = None,
        *,
        render_mode: str | None = None,
        deck: DeckLike = None,
        neighbours: str = "all",
        mirrors: bool = False,
        rules: Rules | None = None,
        reward: str = "finish",
        mask: str = "sensible",
        move_features: bool | Literal["packed"] = False,
        observation: str = "unscaled",
        on_illegal: str = "limited",
        threads: int = 1,
    ) -> None:
        # Its spaces are those of the whole game, so only the games are replaced.
        super().__init__(
            num_envs, render_mode=render_mode, move_features=move_features, observation=observation
        )
        self._games = SolitaireGames(
            num_envs,
            cards,
            deck,
            neighbours=neighbours,
            mirrors=mirrors,
            rules=rules,
            reward=reward,
            mask=mask,
            move_features=bool(move_features),
            observation=observation,
            on_illegal=on_illegal,
            threads=threads,
        )

    def action_costs(self) -> Floats:
        """(rows, 672): the expected turns that each action loses. It is infinite if illegal."""
        return self._games.action_costs()

    def _opponents(self, row: int) -> list[int]:
        return []

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """As for `CubistVecEnv`, and also `"action_costs"`."""
        if method_name == "action_costs":
            return self.action_costs()[self._get_indices(indices)]
        return super().env_method(method_name, *args, indices=indices, **kwargs)
