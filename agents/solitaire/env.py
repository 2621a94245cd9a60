"""`Cubist-Solitaire-v0`, and its vector form."""

from typing import Unpack

from cubist_env.kernels.structs import Floats

from ..solo.env import CubistEnv
from ..solo.vector import CubistVectorEnv
from .episodes import SolitaireGames, SolitaireOptions
from .task import CardsLike


class SolitaireEnv(CubistEnv):
    """Build one card alone, in as few turns as possible. An episode has 100 at most.

    It has the methods of `CubistEnv`, but starts from no position. An episode's last info has its
    `card` and its `turns`.

    Args:
        cards: The cards from which each episode draws one: ids in the deck, or `Sculpture`s. By
            default all of the deck's. Each has at most 9 dice.
    """

    _games: SolitaireGames

    def __init__(self, cards: CardsLike = None, **given: Unpack[SolitaireOptions]) -> None:
        self._set_up(SolitaireGames(1, cards, **given))

    def action_costs(self) -> Floats:
        """(672,): the expected turns that each action loses. It is infinite if illegal."""
        return self._games.action_costs()[0]


class SolitaireVectorEnv(CubistVectorEnv):
    """Many `SolitaireEnv`s, stepped in one call as the rows of a `CubistVectorEnv` are.

    Its infos hold only numbers, so `card` is a place in `cards`.
    """

    _games: SolitaireGames

    def __init__(
        self,
        num_envs: int = 1,
        cards: CardsLike = None,
        *,
        max_episode_steps: int | None = None,
        **given: Unpack[SolitaireOptions],
    ) -> None:
        self._set_up(SolitaireGames(num_envs, cards, **given), max_episode_steps)

    def action_costs(self) -> Floats:
        """(rows, 672): the expected turns that each action loses. It is infinite if illegal."""
        return self._games.action_costs()
