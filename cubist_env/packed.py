"""Positions as kernels take them: a row of bytes each, and the cards that they are played with.

`Game`, `States` and the envs are all built on `Packed`, which checks no argument: they do.
"""

from collections.abc import Sequence
from functools import cached_property, partial, singledispatch
from math import prod
from typing import Any, TypeAlias

import numpy as np

from .checks import CubistError, whole_number
from .encoding.move_features import MAX_MOVES, MOVE, describe_moves
from .encoding.observation import FORMS, RULES, observe, observe_rules, write_mask
from .encoding.planes import SHAPES, Planes, features_form, flat_fields, write_planes
from .encoding.recipes import recipe_cache
from .formats.decks import DeckLike, as_deck
from .formats.packing import Variant, Variants, variants_of
from .kernels.bits import mix, shift_down
from .kernels.jit import entry, small_kernel
from .kernels.memory import copy, prefetch, scratch, view
from .kernels.structs import Bytes, Codes, Floats, Ints
from .kernels.threads import share_rows
from .rules.actions import ACTIONS, MoveSet, move_count
from .rules.options import Rules
from .rules.scoring import share_without, standing
from .rules.state import BYTES_USED, CARDS, SEATS, STATE, Cards, State
from .rules.transitions import deal, offer_if_due
from .seeds import Seeds, row_seeds

Players: TypeAlias = int | Sequence[int]
Decks: TypeAlias = DeckLike | Sequence[DeckLike]
_Source: TypeAlias = tuple[Bytes, Bytes, Ints, bool, Bytes]

MAX_GAMES = 1 << 22
_SURE_TO_FIT = 1 << 26  # bytes
ONLY_ROW = np.zeros(1, np.int64)
_NO_MASKS = np.zeros((0, ACTIONS), np.int8)
_NO_MOVES = np.zeros((0, MoveSet.size), np.uint8)
OFFSETS = {name: field[1] for name, field in (STATE.fields or {}).items()}


class Packed:
    """In its methods, `games` is an int64 array of rows."""

    threads = 1  # for the slow work on these rows: planes, move features and agents' lines
    offered = _NO_MOVES  # by row: all its moves, or none if they are not known
    offers_sensible: bool | None = None  # which mask those are of

    def __init__(self, states: Bytes, variants: Variants, seats: int = 0) -> None:
        self.states, self.variants, self._seats = states, variants, seats

    def __getstate__(self) -> dict[str, Any]:
        """A copy of the view would no longer follow the states."""
        return {name: part for name, part in vars(self).items() if name != "fields"}

    @cached_property
    def fields(self) -> Any:
        """The states by name. Making this view takes longer than most uses of it."""
        return self.states.view(STATE)[:, 0]

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self.states))

    @property
    def seats(self) -> int:
        """The size of the largest table, which is looked for unless it was given."""
        return self._seats or int(self.states[:, OFFSETS["players"]].max(initial=0))

    def variant(self, row: int) -> Variant:
        return self.variants.listed[self.fields["deck"][row]]

    def observe(self, games: Ints, seats: Any, form: str = "int8") -> Codes:
        """The whole numbers of a flat form."""
        seen = np.empty((len(games), flat_fields(form).size), np.int8)
        write_observations(self.states, self.variants.cards, games, seats.astype(np.int64), seen)
        self.show_rules(form, seen, games, seats)
        return seen

    def show_rules(self, form: str, flat: Any, games: Ints, seats: Ints) -> None:
        """If the form has them, fill in the last columns, which kernels leave alone."""
        if form.endswith("+rules"):
            codes = observe_rules(self.fields, self.variants.cards.view(CARDS)[:, 0], games, seats)
            flat[:, -RULES.size :] = codes if flat.dtype == np.int8 else RULES.scaled(codes)

    def planes(self, games: Ints, seats: Any, form: str, out: Planes | None = None) -> Planes:
        """`out` has arrays to write into, for either part or both."""
        made = {
            name: out[name] if out and name in out else np.empty((len(games), *shape), np.float32)
            for name, shape in (SHAPES | {"vector": (flat_fields(form).size,)}).items()
        }
        flat, seats = made["planes"].reshape(-1, prod(SHAPES["planes"])), seats.astype(np.int64)

        def work(first: int, stop: int) -> None:
            run = slice(first, stop)
            parts = games[run], seats[run], flat[run], made["vector"][run]
            write_planes(self.states, self.variants.cards, *parts)

        share_rows(work, len(games), self.threads)
        self.show_rules(form, made["vector"], games, seats)
        return made

    def observe_as(self, form: str, games: Ints, seats: Any) -> Any:
        if form.startswith("planes"):
            return self.planes(games, seats, form)
        return FORMS[features_form(form)](flat_fields(form), self.observe(games, seats, form))

    def _source(self, games: Ints, sensible: bool) -> _Source:
        offered = self.offered if sensible == self.offers_sensible else _NO_MOVES
        return self.states, self.variants.cards, games, sensible, offered

    def masks(self, games: Ints, sensible: bool) -> Codes:
        """What the mover may do."""
        masks = np.empty((len(games), ACTIONS), np.int8)
        write_masks(self._source(games, sensible), masks, ONLY_ROW)
        return masks

    def move_features(self, games: Ints, sensible: bool, out: Codes | None = None) -> Codes:
        """(games, MAX_MOVES, features), with zeros in the rows that are not in use."""
        if out is None:
            out = np.zeros((len(games), MAX_MOVES, MOVE.size), np.int8)
        else:
            out.fill(0)
        starts = np.arange(0, len(games) * MAX_MOVES, MAX_MOVES)
        self._describe(games, sensible, starts, out.reshape(-1, MOVE.size))
        return out

    def packed_features(
        self, games: Ints, sensible: bool, out: Codes | None = None
    ) -> tuple[Codes, Ints]:
        """Only the rows in use, and where each game's start, with their number at the end."""
        offsets = np.zeros(len(games) + 1, np.int64)
        write_masks(self._source(games, sensible), _NO_MASKS, offsets)
        out = np.empty((offsets[-1], MOVE.size), np.int8) if out is None else out[: offsets[-1]]
        self._describe(games, sensible, offsets, out)
        return out, offsets

    def _describe(self, games: Ints, sensible: bool, starts: Ints, features: Codes) -> None:
        work = partial(describe_games, self._source(games, sensible), starts, features)
        share_rows(lambda *run: work(recipe_cache(), *run), len(games), self.threads, least=32)

    def scores(self, games: Ints) -> Ints:
        return self.fields["seats"]["points"][games, : self.seats].astype(np.int64)

    def shares(self, games: Ints, excluded: Ints | None = None) -> Floats:
        """Each seat's share of the win, if it were decided now. `excluded` holds sets of seats."""
        shares = np.zeros((len(games), self.seats))
        excluded = np.zeros_like(games) if excluded is None else excluded
        write_shares(self.states, games, excluded, shares)
        return shares

    def standings(self, games: Ints, per_point: float) -> Floats:
        standings = np.zeros((len(games), self.seats))
        write_standings(self.states, games, per_point, standings)
        return standings


@singledispatch
def packed(source: object) -> Packed:
    """What a `Game`, a `States` or a `BatchEnv` is made of. It is theirs, so only read it."""
    raise CubistError(f"expected a Game, a States or a BatchEnv, not a {type(source).__name__}")


# Rows for new games, with their table sizes and decks.


def several(value: Any) -> list[Any]:
    """A list, from one thing or from many."""
    listed = isinstance(value, Sequence) and not isinstance(value, str)
    return list(value) if (listed or getattr(value, "ndim", False)) and len(value) else [value]


def game_count(count: int) -> int:
    return whole_number("the number of games", count, 1, MAX_GAMES)


def require_memory(count: int, bytes_a_row: int) -> None:
    """Refuse so many rows of this size if they would not fit."""
    if (needed := count * bytes_a_row) > _SURE_TO_FIT:
        import psutil

        if needed > (free := psutil.virtual_memory().available):
            raise CubistError(
                f"{count:,} games need about {needed / 1e9:,.1f} GB of memory, and "
                f"{free / 1e9:,.1f} GB is free: use {free // bytes_a_row:,} games at most"
            )


def require_rows(count: int, players: Players, deck: Decks) -> None:
    """A row keeps its table size and deck, so a pairing that gets no row is never played."""
    sizes, decks = several(players), several(deck)
    if len(sizes) * len(decks) <= count:
        return
    sizes = [whole_number("players", size, 2, SEATS) for size in sizes]
    pairings = [(each, size) for each in map(as_deck, decks) for size in sizes]
    wanted, played = dict.fromkeys(pairings), set(pairings[:count])
    if unplayed := [pairing for pairing in wanted if pairing not in played]:
        first, size = unplayed[0]
        raise CubistError(
            f"{len(unplayed):,} of the {len(wanted):,} pairings of deck and table size would never "
            f"be played, such as {first.label} with {size} players, since each row keeps one. "
            f"Playing them all takes a batch of {len(pairings):,} games, not {count:,}."
        )


def undealt(count: int, players: Players, deck: Decks, rules: Rules) -> Packed:
    """The rows take each table size with the first deck, then each with the next, and so on."""
    count = game_count(count)
    require_memory(count, 2 * STATE.itemsize)  # whoever deals them also keeps a copy
    sizes = [whole_number("players", size, 2, SEATS) for size in several(players)]
    decks = [as_deck(each) for each in several(deck)]
    places = {each: place for place, each in enumerate(dict.fromkeys(decks))}
    for each in places:
        for size in set(sizes):
            each.check_players(size)
    variants = variants_of(*((each, rules) for each in places))
    games = Packed(np.zeros((count, STATE.itemsize), np.uint8), variants, max(sizes))
    laps, size_places = np.divmod(games.rows, len(sizes))
    games.fields["players"] = np.array(sizes)[size_places]
    games.fields["deck"] = np.array([places[each] for each in decks])[laps % len(decks)]
    return games


def dealt(count: int, players: Players, deck: Decks, rules: Rules, seed: Seeds) -> Packed:
    games = undealt(count, players, deck, rules)
    require_rows(len(games.rows), players, deck)
    series = row_seeds(seed, len(games.rows))
    deal_games(games.states, games.variants.cards, games.rows, series, np.zeros_like(series), 0)
    return games


@small_kernel
def game_seed(series: int, games_so_far: int) -> int:
    """A series of games begins with the game of its own seed."""
    return shift_down(mix(series, games_so_far), 1) if games_so_far else series


@entry
def deal_games(
    states: Bytes, decks: Bytes, games: Ints, series: Ints, dealt: Ints, rounds: int
) -> None:
    """Start the next game of each row's series. `dealt` counts its games so far."""
    for row in games:
        state = view(states[row], State)
        seed = game_seed(series[row], dealt[row])
        deal(state, view(decks[state.deck], Cards), seed, rounds * state.players)
        dealt[row] += 1


@entry
def write_observations(states: Bytes, decks: Bytes, games: Ints, seats: Ints, seen: Codes) -> None:
    for index in range(len(games)):
        state, coming = view(states[games[index]], State), min(index + 2, len(games) - 1)
        prefetch(states[games[coming]], BYTES_USED[state.players])
        prefetch(seen[coming], len(seen[coming]))
        observe(state, view(decks[state.deck], Cards), seats[index], seen[index])


@small_kernel
def _list_moves(source: _Source, index: int, moves: MoveSet) -> State:
    states, decks, games, sensible, offered = source
    state = view(states[games[index]], State)
    if len(offered) and move_count(view(offered[games[index]], MoveSet)):
        copy(moves, offered[games[index]])
    else:
        prefetch(states[games[min(index + 2, len(games) - 1)]], BYTES_USED[state.players])
        offer_if_due(state, view(decks[state.deck], Cards), sensible, moves)
    return state


@entry
def write_masks(source: _Source, masks: Codes, offsets: Ints) -> None:
    """Write the masks or, if there are no rows for them, the running total of their moves."""
    moves = scratch(MoveSet)
    for index in range(len(masks) or len(offsets) - 1):
        _list_moves(source, index, moves)
        if len(masks):
            prefetch(masks[min(index + 2, len(masks) - 1)], ACTIONS)
            write_mask(moves, masks[index])
        else:
            offsets[index + 1] = offsets[index] + min(move_count(moves), MAX_MOVES)


@entry
def describe_games(
    source: _Source, starts: Ints, features: Codes, recipes: Bytes, first: int, stop: int
) -> None:
    """Write each mover's rows of `features`, from the game's start on."""
    moves, (states, decks, games, _, _) = scratch(MoveSet), source
    for index in range(first, stop):
        state = _list_moves(source, index, moves)
        prefetch(states[games[min(index + 1, stop - 1)]], BYTES_USED[state.players])
        cards = view(decks[state.deck], Cards)
        describe_moves(state, cards, moves, recipes, features[starts[index] :])


@entry
def write_standings(states: Bytes, games: Ints, per_point: float, standings: Floats) -> None:
    for index in range(len(games)):
        state = view(states[games[index]], State)
        for seat in range(state.players):
            standings[index, seat] = standing(state, seat, per_point)


@entry
def write_shares(states: Bytes, games: Ints, excluded: Ints, shares: Floats) -> None:
    for index in range(len(games)):
        state = view(states[games[index]], State)
        for seat in range(state.players):
            shares[index, seat] = share_without(state, seat, excluded[index])
