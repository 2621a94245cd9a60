"""`Cubist-Solitaire-v0`, and its vector form."""

from cubist_env import Rules
from cubist_env.envs.options import check_render_mode
from cubist_env.formats.decks import DeckLike
from cubist_env.kernels.structs import Floats

from ..solo.env import CubistEnv
from ..solo.vector import CubistVectorEnv
from .episodes import SolitaireGames
from .task import CardsLike


class SolitaireEnv(CubistEnv):
    """Build one card alone, in as few turns as possible. An episode has 100 at most.

    It has the methods of `CubistEnv`, but starts from no position. An episode's last info has its
    `card` and its `turns`.

    Args:
        cards: The cards from which each episode draws one: ids in the deck, or `Sculpture`s. By
            default all of the deck's. Each has at most 9 dice.
        render_mode: As for `CubistEnv`.
        deck: A `Deck`, a deck file or a shipped deck's name. By default the standard deck.
        neighbours: The rule option of that name, as in `Rules`.
        mirrors: The rule option of that name, as in `Rules`.
        rules: The rule options.
        reward: `"finish"` pays only for completing the card: 1 in the first turn, and 0.01 less in
            each later one. `"turns"` pays -1 a turn, and is for a learner with no discount.
        mask: `"legal"`, or `"sensible"` to leave out the moves that waste dice. Either has a best
            move.
        move_features: As for `CubistEnv`.
        observation: As for `CubistEnv`.
        on_illegal: As for `CubistEnv`. A forfeit pays as a card that is never completed does.
        threads: As for `CubistEnv`.
    """

    _games: SolitaireGames

    def __init__(
        self,
        cards: CardsLike = None,
        *,
        render_mode: str | None = None,
        deck: DeckLike = None,
        neighbours: str = "all",
        mirrors: bool = False,
        rules: Rules | None = None,
        reward: str = "finish",
        mask: str = "sensible",
        move_features: bool = False,
        observation: str = "unscaled",
        on_illegal: str = "limited",
        threads: int = 1,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._games = SolitaireGames(
            1,
            cards,
            deck,
            neighbours=neighbours,
            mirrors=mirrors,
            rules=rules,
            reward=reward,
            mask=mask,
            move_features=move_features,
            observation=observation,
            on_illegal=on_illegal,
            threads=threads,
        )
        self._set_up()

    def action_costs(self) -> Floats:
        """(672,): the expected turns that each action loses. It is infinite if illegal."""
        return self._games.action_costs()[0]


class SolitaireVectorEnv(CubistVectorEnv):
    """Many solitaire envs, stepped in one call as those of a `CubistVectorEnv` are.

    Its infos hold only numbers, so `card` is a place in `cards`.

    Args:
        num_envs: The number of rows, each of which plays one episode after another.
        cards: As for `SolitaireEnv`, whose other arguments it also takes by name.
        max_episode_steps: Truncate an episode after this many steps, as `TimeLimit` does.
    """

    _games: SolitaireGames

    def __init__(
        self,
        num_envs: int = 1,
        cards: CardsLike = None,
        *,
        render_mode: str | None = None,
        deck: DeckLike = None,
        neighbours: str = "all",
        mirrors: bool = False,
        rules: Rules | None = None,
        reward: str = "finish",
        mask: str = "sensible",
        move_features: bool = False,
        observation: str = "unscaled",
        on_illegal: str = "limited",
        threads: int = 1,
        max_episode_steps: int | None = None,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._games = SolitaireGames(
            num_envs,
            cards,
            deck,
            neighbours=neighbours,
            mirrors=mirrors,
            rules=rules,
            reward=reward,
            mask=mask,
            move_features=move_features,
            observation=observation,
            on_illegal=on_illegal,
            threads=threads,
        )
        self._set_up(max_episode_steps)

    def action_costs(self) -> Floats:
        """(rows, 672): the expected turns that each action loses. It is infinite if illegal."""
        return self._games.action_costs()
