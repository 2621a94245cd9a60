"""Games in play side by side, with their luck: what the envs and the runner share."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..checks import CubistError, IllegalMove, as_whole, quote, whole_number, whole_numbers
from ..formats.decks import Deck
from ..formats.packing import variants_of
from ..formats.positions import Position
from ..game import Game, game_in, refusal
from ..kernels.structs import Bytes, Flags, Ints
from ..packed import Decks, Packed, Players, deal_games, packed, several, undealt
from ..rules.actions import MOVE_SET
from ..rules.options import Rules
from ..seeds import Seeds, row_seeds
from ..states import States, states_in
from .stepping import find_illegal

Start = Game | Position | States | str | os.PathLike[str] | None
Positions = Start | Sequence[Start]


class Tables(Packed):
    """Each row plays a series of games, which are cut off after so many `rounds`."""

    def __init__(
        self, count: int, players: Players, deck: Decks, rules: Rules, rounds: int, threads: int = 1
    ) -> None:
        empty = undealt(count, players, deck, rules)
        super().__init__(empty.states, empty.variants, empty.seats)
        self.rounds, self.threads = rounds, threads
        self.series, self.dealt = np.zeros((2, len(self.rows)), np.int64)
        # Moves known to be legal, which spare most actions a second look.
        self.offered = np.zeros((len(self.rows), MOVE_SET.itemsize), np.uint8)
        self.seeded, self._handed_out = False, 0

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if "deck_list" in saved:  # inside an AEC env of release 0.1
            neighbours, mirrors = saved.pop("rules")
            rules = Rules(neighbours=neighbours, mirrors=mirrors)
            saved["variants"] = variants_of(*((deck, rules) for deck in saved.pop("deck_list")))
            saved["_seats"] = saved.pop("seats")
            del saved["decks"]
        vars(self).update(saved)

    def reset(self, seed: Seeds, positions: Positions = None, games: Ints | None = None) -> Ints:
        """Deal these rows, by default all, and give those that start from a position.

        Seeds and positions are by row number. A row with no seed goes on with its series.
        """
        games = self.rows if games is None else games
        if len(games) < len(self.rows):
            self.require_reset()
        given, placed = self._placed(positions, games)
        if seed is not None or not self.seeded:
            series, fresh = row_seeds(seed, len(self.rows)), games
            if self.seeded and isinstance(seed, list | tuple):
                fresh = games[[seed[row] is not None for row in games]]
            self.series[fresh], self.dealt[fresh] = series[fresh], 0
            self.seeded, self._handed_out = True, 0
        self.deal(games)
        if placed:
            fields = self.fields
            kept = fields["seed"][given], fields["deck"][given], 0
            self.states[given] = np.concatenate(placed)
            fields["seed"][given], fields["deck"][given], fields["artist_draws"][given] = kept
            turns = self.rounds * fields["players"][given].astype(np.int64)
            fields["last_turn"][given] = fields["turn"][given] + turns
        self.offered[:] = 0
        return given

    def _placed(self, positions: Positions, games: Ints) -> tuple[Ints, list[Bytes]]:
        """The rows that have a position, and a state for each of them or one for all."""
        if positions is None:
            return games[:0], []
        starts = positions if isinstance(positions, States) else several(positions)
        if len(starts) not in (1, len(self.rows)):
            raise CubistError(f"give one position or {len(self.rows)}, not {len(starts)}")
        given = rows = games[[starts[row % len(starts)] is not None for row in games.tolist()]]
        if len(starts) == 1:
            rows = given[np.unique(self.fields[["players", "deck"]][given], return_index=True)[1]]
        placed = []
        for row in rows.tolist():
            try:
                placed.append(self._checked(starts[row % len(starts)], row))
            except CubistError as error:
                raise CubistError(self._place(row) + str(error)) from None
        return given, placed

    def _place(self, row: int) -> str:
        return f"row {row}: " if len(self.rows) > 1 else ""

    def require_reset(self) -> None:
        if not self.seeded:
            raise CubistError("no game is in play: call reset() first")

    def _checked(self, start: Any, row: int) -> Bytes:
        (deck, rules), players = self.variant(row), int(self.fields["players"][row])
        game = _as_game(start, deck)
        ours = {"players": players, "deck": deck.label, **vars(rules)}
        theirs = {"players": game.players, "deck": game.deck.label, **vars(game.rules)}
        if names := [name for name in ours if ours[name] != theirs[name]]:
            found = " and ".join(f"{name}={theirs[name]!r}" for name in names)
            wanted = " and ".join(repr(ours[name]) for name in names)
            raise CubistError(f"the position has {found}, but the env has {wanted}")
        if not game.legal_moves():
            raise CubistError("an env cannot start from a game that is over")
        return packed(game).states

    def deal(self, games: Ints) -> None:
        deal_games(self.states, self.variants.cards, games, self.series, self.dealt, self.rounds)

    def row_number(self, row: int) -> int:
        return whole_number("row", row, 0, len(self.rows) - 1)

    def game(self, row: int, source: Packed | None = None) -> Game:
        """A row's game, with the row's luck, from these rows or from an earlier copy of them."""
        self.require_reset()
        # Or the copies of two games that were handed out in turn would have the same luck.
        self._handed_out += 1
        return game_in(source or self, row, self._handed_out << 32)

    def shown_game(self, row: int, source: Packed | None = None) -> Game:
        """The same with other luck, which is the only form that an env hands to its user."""
        return self.game(row, source).copy()

    def positions(self) -> States:
        self.require_reset()
        return states_in(self, self.rows)

    def running(self) -> Flags:
        fields = self.fields
        return (fields["over"] == 0) & (fields["turn"] < fields["last_turn"])

    def check_actions(
        self, actions: Any, forfeit: bool, ignored: Flags | None = None
    ) -> tuple[Ints, Flags, int]:
        """The actions as int64, which are illegal, and how many. Unless `forfeit`, none may be."""
        self.require_reset()
        try:
            actions = whole_numbers("actions", actions, len(self.rows))
        except CubistError as error:
            # A list may mix forms, such as numbers and arrays of one, which numpy finds ragged.
            numbers = list(map(as_whole, actions)) if isinstance(actions, list | tuple) else []
            if len(numbers) != len(self.rows) or None in numbers:
                raise IllegalMove(str(error)) from None
            actions = whole_numbers("actions", numbers)
        illegal, number = self._illegal(actions)
        if number and ignored is not None:
            illegal &= ~ignored
            number = int(illegal.sum())
        if number and not forfeit:
            row = int(illegal.argmax())
            raise IllegalMove(self._place(row) + self.objection(row, actions[row]))
        return actions, illegal, number

    def _illegal(self, actions: Ints) -> tuple[Flags, int]:
        found = np.empty(len(actions), bool)
        return found, find_illegal(self.states, self.variants.cards, self.offered, actions, found)

    def objection(self, row: int, action: int) -> str:
        return str(refusal(self.game(row), int(action)))


def _as_game(start: Any, deck: Deck) -> Game:
    if isinstance(start, Game):
        return start
    if isinstance(start, States) and len(start) == 1:
        if start.is_chance[0]:
            raise CubistError("the position waits for a roll or a draw: sample() it first")
        return start.game(0)
    if isinstance(start, str | os.PathLike):
        return Game.load(start, 0, deck=deck)
    if isinstance(start, dict):
        return Game.from_dict(start, 0, deck=deck)
    raise CubistError(
        f"a position is a Game, its to_dict(), a position file or a States, not {quote(start)}"
    )
