"""Many episodes of solitaire, as one-seat games against a seat that only ends its turns."""

from typing import Annotated, Any, Unpack

import numpy as np

from cubist_env import CubistError
from cubist_env.dealing import Decks
from cubist_env.declared import Option, choice, settle
from cubist_env.envs.options import redeclared
from cubist_env.envs.stepping import Lines
from cubist_env.envs.tables import Positions
from cubist_env.kernels.structs import Flags, Floats, Ints
from cubist_env.packed import Packed
from cubist_env.rules.actions import ACTIONS, FIRST_END
from cubist_env.seeds import Seeds

from ..solo.games import OneSeatOptions, SoloGames
from .costs import action_costs
from .tables import SolitaireTables
from .task import MOST_TURNS, CardsLike, deck_of, read_cards

_AT_ONCE = 256  # rows, since each of their moves takes a whole state


class _Passing:
    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        return np.full((len(games), 1), FIRST_END, np.int16), np.ones_like(games)


class SolitaireOptions(OneSeatOptions, total=False):
    deck: Annotated[Decks, redeclared("deck", None, help="The deck whose ids `cards` holds.")]
    reward: Annotated[
        str,
        Option(
            "finish",
            choice("finish", "turns"),
            '`"finish"` pays only for completing the card: 1 in the first turn, and 0.01 less in '
            'each later one. `"turns"` pays -1 a turn, and is for a learner with no discount. A '
            "forfeit pays as a card that is never completed does.",
        ),
    ]


class SolitaireGames(SoloGames):
    _TABLES = SolitaireTables
    tables: SolitaireTables

    def __init__(self, count: int, cards: CardsLike, **given: Unpack[SolitaireOptions]) -> None:
        settled = settle(SolitaireOptions, given)
        self._pays_turns = settled.pop("reward") == "turns"
        self._cards = read_cards(cards, settled["deck"])
        settled |= {"deck": list(map(deck_of, self._cards)), "seat": 0, "max_rounds": MOST_TURNS}
        passing: Any = _Passing()
        super().__init__(count, 2, passing, **settled)

    def opponents_in(self, row: int) -> list[int]:
        return []

    def set_opponents(self, opponents: Any) -> None:
        if not isinstance(opponents, _Passing):
            raise CubistError("solitaire has no opponents")
        self.runner.players, self._chances = [opponents], np.ones(1)

    def reset(self, seed: Seeds, positions: Positions = None, games: Ints | None = None) -> None:
        given = positions if isinstance(positions, list | tuple) else [positions]
        if any(each is not None for each in given):
            raise CubistError("solitaire starts from an empty workroom, and takes no position")
        super().reset(seed, None, games)

    def _standings_now(self, games: Ints) -> Floats:
        turns = self.tables.turns()[games]
        if self._pays_turns:
            return (-turns).astype(np.float64)
        # Nothing is negative, so no discount makes it pay to put a turn's end off.
        return self.tables.completed()[games] * (MOST_TURNS + 1 - turns) / MOST_TURNS

    def _finished(self) -> Flags:
        return self.tables.completed()

    def step(self, actions: Any) -> tuple[Floats, Flags, Flags]:
        rewards, terminated, truncated = super().step(actions)
        # A forfeit pays as if every turn that is left were wasted, so it never beats building.
        for row in self._objections:
            rewards[row] = -MOST_TURNS - self._standings[row] if self._pays_turns else 0
        return rewards, terminated, truncated

    def endings(self, games: Ints) -> list[dict[str, Any]]:
        places, turns = self.tables.fields["deck"], self.tables.turns()
        endings = []
        for row in games.tolist():
            ending = {"card": self._cards[places[row]].id, "turns": int(turns[row])}
            if row in self._objections:
                ending |= {"turns": MOST_TURNS, "forfeit": self._objections[row]}
            endings.append(ending)
        return endings

    def numeric_endings(self, games: Ints) -> list[dict[str, Any]]:
        endings, places = super().numeric_endings(games), self.tables.fields["deck"][games].tolist()
        return [ending | {"card": place} for ending, place in zip(endings, places, strict=True)]

    def action_costs(self) -> Floats:
        """(rows, 672). An episode that has stopped has no legal action."""
        self.tables.require_reset()
        costs = np.full((len(self.stopped), ACTIONS), np.inf)
        games = (~self.stopped).nonzero()[0]
        for part in np.array_split(games, 1 + len(games) // _AT_ONCE):
            costs[part] = action_costs(self.tables, part)
        return costs
