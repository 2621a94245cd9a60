"""Solitaire as a native SB3 `VecEnv`."""

from typing import Any, Literal

from cubist_env import Rules
from cubist_env.engine import Floats
from cubist_env.formats.decks import DeckLike

from ..solitaire.task import CardsLike
from ..solo.solitaire_games import SolitaireGames
from .vec_env import CubistVecEnv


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
