"""Many games side by side: what the batch, the one-seat envs, matches and self-play share."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..arguments import whole_number
from ..encoding.entries import deal_games, present_games, write_standings
from ..encoding.move_features import MAX_MOVES, MOVE, describe_games
from ..encoding.observation import OBSERVATION
from ..encoding.recipes import recipe_cache
from ..errors import CubistError, IllegalMove
from ..formats.decks import Deck, DeckLike, as_deck
from ..formats.notation import Move
from ..formats.packing import check_rule_options, pack_deck
from ..formats.positions import Position
from ..game import Game
from ..messages import quote
from ..rules.actions import ACTIONS, MOVE_SET
from ..rules.state import SEATS, STATE, Array
from ..seeds import Seeds, as_seed, derive_seeds
from .stepping import find_illegal, write_shares
from .threads import share_rows

MAX_GAMES = 1 << 22

Positions = Game | Position | Sequence[Game | Position] | None


def _several(value: Any) -> list[Any]:
    listed = isinstance(value, Sequence | np.ndarray) and not isinstance(value, str)
    return list(value) if listed and len(value) else [value]


class Tables:
    """The rows take the given player counts and decks in turn. `games` is an array of rows."""

    def __init__(
        self,
        count: int,
        players: int | Sequence[int],
        deck: DeckLike | Sequence[DeckLike],
        neighbours: str,
        mirrors: bool,
        rounds: int,
    ) -> None:
        check_rule_options(neighbours, mirrors)
        self.rows = np.arange(whole_number("the number of games", count, 1, MAX_GAMES))
        sizes = [whole_number("players", size, 2, SEATS) for size in _several(players)]
        decks = [as_deck(each) for each in _several(deck)]
        self.deck_list: list[Deck] = list(dict.fromkeys(decks))
        for each in self.deck_list:
            for size in set(sizes):
                each.check_players(size)
        self.rules, self.rounds, self.seats = (neighbours, bool(mirrors)), rounds, max(sizes)
        packed = [pack_deck(each, *self.rules) for each in self.deck_list]
        self.decks = np.concatenate(packed) if len(packed) > 1 else packed[0]
        self.states = np.zeros((len(self.rows), STATE.itemsize), np.uint8)
        numbers = np.array([self.deck_list.index(each) for each in decks])
        self.fields["players"] = np.resize(sizes, len(self.rows))
        self.fields["deck"] = numbers[self.rows // len(sizes) % len(decks)]
        self.series, self.dealt = np.zeros((2, len(self.rows)), np.int64)
        # Moves known to be legal, which spare most actions a second look.
        self.offered = np.zeros((len(self.rows), MOVE_SET.itemsize), np.uint8)
        self.seeded, self._handed_out = False, 0

    @cached_property
    def fields(self) -> Array:
        """The states by name. Making this view takes longer than most uses of it."""
        return self.states.view(STATE)[:, 0]

    def __getstate__(self) -> dict[str, Any]:
        """A copy of the view would no longer follow the states."""
        return {name: part for name, part in vars(self).items() if name != "fields"}

    def reset(self, seed: Seeds, positions: Positions = None) -> None:
        """Deal every row. With no seed, the rows go on with the series that they had."""
        starts = [] if positions is None else _several(positions)
        if len(starts) not in (0, 1, len(self.rows)):
            raise CubistError(f"give one position or {len(self.rows)}, not {len(starts)}")
        placed = [self._checked(start, row) for row, start in enumerate(starts)]
        if len(placed) == 1:
            for row in np.unique(self.fields[["players", "deck"]], return_index=True)[1]:
                self._checked(starts[0], row)
        if seed is not None or not self.seeded:
            self.series[:], self.dealt[:], self.seeded = self._series(seed), 0, True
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

    def _series(self, seed: Seeds) -> Array:
        if isinstance(seed, Sequence | np.ndarray) and np.ndim(seed):
            if len(seed) != len(self.rows):
                raise CubistError(f"give one seed or {len(self.rows)}, not {len(seed)}")
            return [as_seed(each) for each in seed]
        first = as_seed(seed)
        return np.where(self.rows == 0, first, derive_seeds(np.int64(first), self.rows))

    def _checked(self, start: Game | Position, row: int) -> Array:
        deck, players = self.deck_list[self.fields["deck"][row]], self.fields["players"][row]
        game = start if isinstance(start, Game) else Game.from_dict(start, 0, deck=deck)
        for name, found, wanted in (
            ("players", game.players, int(players)),
            ("deck", game.deck.label, deck.label),
            ("neighbours", game.neighbours, self.rules[0]),
            ("mirrors", game.mirrors, self.rules[1]),
        ):
            if found != wanted:
                raise CubistError(f"the position has {name}={found!r}, but the env has {wanted!r}")
        if not game.legal_moves():
            raise CubistError("an env cannot start from a game that is over")
        return game._states

    def deal(self, games: Array) -> None:
        deal_games(self.states, self.decks, games, self.series, self.dealt, self.rounds)

    def row_number(self, row: int) -> int:
        return whole_number("row", row, 0, len(self.rows) - 1)

    def game(self, row: int, states: Array = None) -> Game:
        """A row's game, with the row's luck."""
        self.require_reset()
        state = (self.states if states is None else states)[row : row + 1].copy()
        fields = state.view(STATE)[0, 0]
        deck, fields["deck"] = self.deck_list[fields["deck"]], 0
        game = Game.__new__(Game)._begin(state, deck, *self.rules)
        # Or the copies of two games that were handed out in turn would have the same luck.
        self._handed_out += 1
        game._copies = self._handed_out << 32
        return game

    def running(self) -> Array:
        fields = self.fields
        return (fields["over"] == 0) & (fields["turn"] < fields["last_turn"])

    def present(
        self, games: Array, seats: Array, sensible: bool, states: Array = None
    ) -> tuple[Array, Array]:
        """The observation and the mask of one seat in each game."""
        seen = np.empty((len(games), OBSERVATION.size), np.int8)
        masks = np.empty((len(games), ACTIONS), np.int8)
        states = self.states if states is None else states
        present_games(states, self.decks, games, seats.astype(np.int64), sensible, seen, masks)
        return seen, masks

    def move_features(self, games: Array, sensible: bool, threads: int = 1) -> Array:
        features = np.zeros((len(games), MAX_MOVES, MOVE.size), np.int8)

        def describe(first: int, stop: int) -> None:
            rows, run = games[first:stop], features[first:stop]
            describe_games(self.states, self.decks, rows, sensible, recipe_cache(), run)

        share_rows(describe, len(games), threads, least=32)
        return features

    def standings(self, games: Array, per_point: float) -> Array:
        standings = np.zeros((len(games), self.seats))
        write_standings(self.states, games, per_point, standings)
        return standings

    def shares(self) -> Array:
        """Each seat's share of the win in every game, if it were decided now."""
        shares = np.zeros((len(self.rows), self.seats))
        write_shares(self.states, shares)
        return shares

    def check_actions(
        self, actions: Any, forfeit: bool, ignored: Array = None
    ) -> tuple[Array, Array, int]:
        """The actions as int64, which are illegal, and how many. Unless `forfeit`, none may be."""
        self.require_reset()
        try:
            given = np.asarray(actions)
        except ValueError:  # ragged
            given = np.array(None)
        if given.shape != self.rows.shape or given.dtype.kind not in "iu":
            found = f"{given.dtype} of shape {given.shape}" if given.ndim else quote(actions)
            raise IllegalMove(f"expected {len(self.rows)} whole-number actions, not {found}")
        actions, illegal = given.astype(np.int64), np.empty(len(given), bool)
        number = find_illegal(self.states, self.decks, self.offered, actions, illegal)
        if ignored is not None:
            illegal &= ~ignored
            number = int(illegal.sum())
        if number and not forfeit:
            row = int(illegal.argmax())
            place = f"row {row}: " if len(given) > 1 else ""
            raise IllegalMove(place + self.objection(row, given[row]))
        return actions, illegal, number

    def objection(self, row: int, action: int) -> str:
        try:
            return str(self.game(row)._refusal(Move.parse(int(action))))
        except IllegalMove as error:
            return str(error)
