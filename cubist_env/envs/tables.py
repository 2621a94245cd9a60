"""Games in play side by side, with their luck: what the envs and the runner share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arguments import whole_number, whole_numbers
from ..dealing import Decks, Players, several, undealt
from ..encoding.entries import deal_games
from ..errors import CubistError, IllegalMove
from ..formats.packing import variants_of
from ..formats.positions import Position
from ..game import Game, game_in, refusal
from ..kernels.structs import Bytes, Flags, Ints
from ..packed import Packed, packed
from ..rules.actions import MOVE_SET
from ..rules.options import Rules, as_rules
from ..seeds import Seeds, row_seeds
from ..states import States, states_in
from .stepping import find_illegal

Positions = Game | Position | Sequence[Game | Position] | None


class Tables(Packed):
    """Each row plays a series of games, which are cut off after so many `rounds`."""

    def __init__(
        self, count: int, players: Players, deck: Decks, rules: Rules, rounds: int, threads: int = 1
    ) -> None:
        empty = undealt(count, players, deck, rules)
        super().__init__(empty.states, empty.variants, empty.seats)
        self.rounds, self.threads = rounds, whole_number("threads", threads, 1, 1024)
        self.series, self.dealt = np.zeros((2, len(self.rows)), np.int64)
        # Moves known to be legal, which spare most actions a second look.
        self.offered = np.zeros((len(self.rows), MOVE_SET.itemsize), np.uint8)
        self.seeded, self._handed_out = False, 0

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if "deck_list" in saved:  # inside an AEC env of release 0.1
            rules = as_rules(None, *saved.pop("rules"))
            saved["variants"] = variants_of(*((deck, rules) for deck in saved.pop("deck_list")))
            saved["_seats"] = saved.pop("seats")
            del saved["decks"]
        vars(self).update(saved)

    def reset(self, seed: Seeds, positions: Positions = None) -> None:
        """Deal every row. With no seed, the rows go on with the series that they had."""
        starts = [] if positions is None else several(positions)
        if len(starts) not in (0, 1, len(self.rows)):
            raise CubistError(f"give one position or {len(self.rows)}, not {len(starts)}")
        placed = [self._checked(start, row) for row, start in enumerate(starts)]
        if len(placed) == 1:
            for row in np.unique(self.fields[["players", "deck"]], return_index=True)[1]:
                self._checked(starts[0], row)
        if seed is not None or not self.seeded:
            self.series[:], self.dealt[:], self.seeded = row_seeds(seed, len(self.rows)), 0, True
            self._handed_out = 0
        self.deal(self.rows)
        if placed:
            seeds, decks = self.fields["seed"].copy(), self.fields["deck"].copy()
            self.states[:] = np.concatenate(placed)
            fields = self.fields
            fields["seed"], fields["deck"], fields["artist_draws"] = seeds, decks, 0
            fields["last_turn"] = fields["turn"] + self.rounds * fields["players"].astype(np.int64)
        self.offered[:] = 0

    def require_reset(self) -> None:
        if not self.seeded:
            raise CubistError("no game is in play: call reset() first")

    def _checked(self, start: Game | Position, row: int) -> Bytes:
        (deck, rules), players = self.variant(row), int(self.fields["players"][row])
        game = start if isinstance(start, Game) else Game.from_dict(start, 0, deck=deck)
        theirs = {"players": game.players, "deck": game.deck.label, **vars(game.rules)}
        for name, wanted in {"players": players, "deck": deck.label, **vars(rules)}.items():
            if (found := theirs[name]) != wanted:
                raise CubistError(f"the position has {name}={found!r}, but the env has {wanted!r}")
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
            raise IllegalMove(str(error)) from None
        illegal = np.empty(len(actions), bool)
        number = find_illegal(self.states, self.variants.cards, self.offered, actions, illegal)
        if ignored is not None:
            illegal &= ~ignored
            number = int(illegal.sum())
        if number and not forfeit:
            row = int(illegal.argmax())
            place = f"row {row}: " if len(actions) > 1 else ""
            raise IllegalMove(place + self.objection(row, actions[row]))
        return actions, illegal, number

    def objection(self, row: int, action: int) -> str:
        return str(refusal(self.game(row), int(action)))
