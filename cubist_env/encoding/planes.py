"""`observation="planes"`: the observer's workrooms and the museum by cell, and a vector."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import prod
from typing import Any, TypeAlias

import numpy as np

from ..kernels.bits import has, members, only
from ..kernels.jit import entry, kernel, small_kernel
from ..kernels.memory import clear, scratch, view
from ..kernels.structs import Bytes, Floats32, Ints, Matrix, Struct, Vector, field
from ..rules import shapes
from ..rules.scoring import lead_of
from ..rules.shapes import CELL_OF, CELLS, HEIGHT, ORIGIN, ROW, SQUARES
from ..rules.state import GAINS, NONE, ROOMS, SCULPTURE_SLOTS, Cards, Room, State
from .fields import Fields, feature
from .observation import FORMS, OBSERVATION, RULES, observe

# The values of `observation=`.
OBSERVATIONS = ("int8", "float", "planes", "int8+rules", "float+rules", "planes+rules")

Planes: TypeAlias = dict[str, Floats32]

_MOST_HELD, _MOST_POINTS = 3, 8
_NEAR = 60  # it is divided by a number of dice
_MOST_DICE, _MOST_LEAD = 8, 12


class RoomCell:
    dice = feature((4,), 6, "by level: the die's value")
    height = feature((), 4, "the dice in the column")
    takes = feature((6,), 1, "by value: whether the placing rules let such a die go here")
    held = feature((6,), _MOST_HELD, "by value: the `hand`'s dice that the cell takes, up to 3")
    by_bonus = feature((), 1, "whether the cell takes a value that a bonus die can show")
    fits = feature((3,), 100, "by slot: the percentage of the card's fits that lack a die here")
    needs = feature((3,), 4, "by slot: the most dice that one of those fits lacks here")
    nearness = feature((3,), _NEAR, "by slot: where it lacks a die, 60 ÷ the dice to go")
    cards = feature((), 3, "the cards that lack a die here")
    nearest = feature((), _NEAR, "the greatest `nearness` among them")
    richest = feature((), _MOST_POINTS, "the most points among them, up to 8")


class MuseumCell:
    museum_value = feature((), 6, "the value of the column's dice")
    museum_height = feature((), 4, "the dice in the column")
    museum_needs = feature((), 4, "the dice that the plan still lacks here")
    museum_takes = feature((6,), 1, "by value: whether such a die may go here")


class _Summary:
    """The start of the vector: what a small network needs, with counts capped to be near 1."""

    hand = feature((3, 6), 1, "by N and value: whether the hand has more than N such dice")
    bonus_values = feature((6,), 2, "by value: the bonus dice that can show it")
    bonus_dice = feature((), 4, "the bonus dice")
    salvaged = feature((6,), _MOST_HELD, "by value: the salvage, on the observer's turn")
    room_dice = feature((2,), _MOST_DICE, "by workroom: its dice")
    dead = feature((2,), 1, "by workroom: whether it fits no card")
    finished = feature((2, 3), 1, "by workroom and slot: whether it matches the card")
    progress = feature((2, 3), _NEAR, "by workroom and slot: if it fits, 60 ÷ (1 + the dice to go)")
    wanted = feature((2, 6), 3, "by workroom and value: the cards that such a die would add to")
    threat = feature((3,), _NEAR, "by slot: the greatest `progress` of any opponent")
    card_worth = feature((3,), _MOST_POINTS, "by slot: the card's points")
    card_dice = feature((3,), _MOST_DICE, "by slot: the dice in its shape")
    card_rewards = feature((3,), 2, "by slot: its bonus dice")
    museum_wants = feature((6,), 1, "by value: whether the museum has a place for it")
    museum_left = feature((), _MOST_DICE, "the dice that would finish the museum")
    effects = feature((4, 6), 1, "by slot and effect: whether the artist has it")
    gifts = feature((4, 6), 1, "by slot and value: whether it is a `gain` artist of that value")
    costs = feature((4,), 4, "by slot: the artist's cost")
    own_bids = feature((4,), 1, "by slot: whether the observer's dice are on it")
    rival_bids = feature((4,), 6, "by slot: the value of an opponent's dice on it")
    pending_effect = feature((6,), 1, "by effect: whether such an artist is pending")
    lead = feature((), _MOST_LEAD, "the score, less the best opponent's", -_MOST_LEAD)
    cards_won = feature((2,), 5, "the observer's sculpture cards, and the most of any opponent")
    spare = feature((), _MOST_DICE, "the dice in the supply")
    moving = feature((), 1, "whether it is the observer's turn")


ROOM_CELL, MUSEUM_CELL, SUMMARY = Fields(RoomCell), Fields(MuseumCell), Fields(_Summary)

_WORKROOMS, *_OTHERS = OBSERVATION.fields
_OWN_ROOMS = OBSERVATION.entries("workrooms")[0].size
VECTOR = Fields(
    object,
    *SUMMARY.fields,
    replace(_WORKROOMS, name="other_workrooms", shape=(3, *_WORKROOMS.shape[1:])),
    *_OTHERS,
)
ROOM_PLANES = ROOM_CELL.size
SHAPES = {"planes": (ROOMS * ROOM_PLANES + MUSEUM_CELL.size, ROW, ROW), "vector": (VECTOR.size,)}

_ROOM_CELL, _MUSEUM_CELL, _SUMMARY = ROOM_CELL.record, MUSEUM_CELL.record, SUMMARY.record
_ROOM_HIGH, _MUSEUM_HIGH, _VECTOR_HIGH = (
    fields.high.astype(np.float32) for fields in (ROOM_CELL, MUSEUM_CELL, VECTOR)
)
_SUMMARY_SIZE, _SEEN_SIZE = SUMMARY.size, OBSERVATION.size


@cache
def flat_fields(form: str) -> Fields[Any]:
    """Those of an observation, or of the planes' vector."""
    fields = VECTOR if form.startswith("planes") else OBSERVATION
    return Fields(object, *fields.fields, *RULES.fields) if form.endswith("+rules") else fields


@cache
def observation_bytes(form: str) -> int:
    fields, planes = flat_fields(form), 4 * prod(SHAPES["planes"]) * form.startswith("planes")
    return planes + FORMS[features_form(form)](fields, fields.high).nbytes


@cache
def features_form(form: str) -> str:
    """Which of the `FORMS` such an observation's flat part takes, and its move features."""
    return form.removesuffix("+rules").replace("planes", "float")


def each_part(change: Callable[[Any], Any], observation: Any) -> Any:
    """Change an observation's array, or each of its arrays."""
    if isinstance(observation, dict):
        return {name: change(part) for name, part in observation.items()}
    return change(observation)


def split_planes(planes: Floats32) -> Planes:
    rooms, museum = np.split(planes, [ROOMS * ROOM_PLANES], axis=-3)
    rooms = rooms.reshape(*planes.shape[:-3], ROOMS, ROOM_PLANES, ROW, ROW)
    return {
        each.name: block.take(fields.entries(each.name), axis=-3)
        for fields, block in ((ROOM_CELL, rooms), (MUSEUM_CELL, museum))
        for each in fields.fields
    }


class _Codes(Struct):
    """Whole numbers, before they are scaled."""

    cell: Vector[int] = field("i1", max(ROOM_CELL.size, MUSEUM_CELL.size))
    summary: Vector[int] = field("i1", SUMMARY.size)
    seen: Vector[int] = field("i1", OBSERVATION.size)


class _Fits(Struct):
    """By slot, the ways in which a card can lie over a workroom's dice."""

    count: Vector[int] = field("i8", SCULPTURE_SLOTS)
    lacking: Matrix[int] = field("i2", SCULPTURE_SLOTS, CELLS)  # by cell: those that lack a die
    deep: Matrix[int] = field("i8", SCULPTURE_SLOTS, HEIGHT)  # the cells where one lacks over N


@kernel
def _find_fits(state: State, cards: Cards, room: Room, fits: _Fits) -> None:
    clear(fits)
    # An empty workroom's first die stands for any column of the card.
    covered = room.layers[0] if room.dice else only(ORIGIN)
    for slot, number in enumerate(state.sculptures):
        if room.missing[slot] == NONE:
            continue
        card = cards.sculptures[number]
        for index in range(card.placement_count):
            outside = covered & ~card.placements[0, index]
            for level in range(1, HEIGHT):
                outside |= room.layers[level] & ~card.placements[level, index]
            if outside:
                continue
            one = two = three = four = 0
            for level in range(HEIGHT):
                gap = card.placements[level, index] & ~room.layers[level] & room.growth[slot]
                one, two, three, four = one | gap, two | one & gap, three | two & gap, three & gap
            for depth, cells in enumerate((one, two, three, four)):
                fits.deep[slot, depth] |= cells
            fits.count[slot] += 1
            for cell in members(one):
                fits.lacking[slot, cell] += 1


@small_kernel
def _show_fits(
    state: State, cards: Cards, room: Room, fits: _Fits, cell: int, shown: RoomCell
) -> None:
    for slot, number in enumerate(state.sculptures):
        if has(room.growth[slot], cell):
            points = cards.sculptures[number].points
            # Rounded up, so that one fit among many still shows.
            shown.fits[slot] = (100 * fits.lacking[slot, cell] - 1) // fits.count[slot] + 1
            shown.needs[slot] = shapes.height_at(fits.deep[slot], cell)
            shown.nearness[slot] = _NEAR // room.missing[slot]
            shown.cards += 1
            shown.nearest = max(shown.nearest, shown.nearness[slot])
            shown.richest = max(shown.richest, min(points, _MOST_POINTS))


@small_kernel
def _write_cell(codes: Vector[int], high: Floats32, cell: int, planes: Floats32) -> None:
    for plane in range(len(high)):
        planes[plane * CELLS + cell] = np.float32(codes[plane]) / high[plane]


@kernel
def _show_room(state: State, cards: Cards, seat: int, room: Room, planes: Floats32) -> None:
    """Only the cells that show anything are written."""
    codes, fits = scratch(_Codes).cell, scratch(_Fits)
    _find_fits(state, cards, room, fits)
    cells = room.layers[0] | shapes.live_growth(room)
    for value in range(1, 7):
        cells |= shapes.spots(room, value, cards.any_neighbour)
    shown = view(codes, _ROOM_CELL)
    for cell in members(cells):
        clear(shown)
        shown.height = shapes.height_at(room.layers, cell)
        for level in range(shown.height):
            shown.dice[level] = shapes.die_at(room, cell, level)
        for value in range(1, 7):
            if has(shapes.spots(room, value, cards.any_neighbour), cell):
                shown.takes[value - 1], shown.held[value - 1] = 1, _held(state, seat, value)
                shown.by_bonus |= state.seats[seat].showing[value] > 0
        _show_fits(state, cards, room, fits, cell, shown)
        _write_cell(codes, _ROOM_HIGH, cell, planes)


@kernel
def _show_museum(state: State, cards: Cards, planes: Floats32) -> None:
    museum, codes = state.museum, scratch(_Codes).cell
    plan, shown = cards.museums[museum.card].plan, view(codes, _MUSEUM_CELL)
    for square in range(SQUARES):
        if plan[square]:
            shown.museum_value, shown.museum_height = museum.values[square], museum.heights[square]
            shown.museum_needs = plan[square] - museum.heights[square]
            for value in range(1, 7):
                shown.museum_takes[value - 1] = has(museum.spots[value], CELL_OF[square])
            _write_cell(codes, _MUSEUM_HIGH, CELL_OF[square], planes)


@small_kernel
def _held(state: State, seat: int, value: int) -> int:
    """A seat's hand: its storeroom or, on its turn, its tray and any lifted die."""
    on_turn = (state.tray[value] + (state.lifted == value)) * (seat == state.current)
    return min(state.seats[seat].storeroom[value] + on_turn, _MOST_HELD)


@small_kernel
def _progress(missing: int) -> int:
    return 0 if missing == NONE else _NEAR // (1 + missing)


@small_kernel
def _show_workrooms(state: State, cards: Cards, seat: int, shown: _Summary) -> None:
    for index, room in enumerate(state.seats[seat].rooms):
        shown.room_dice[index] = min(room.dice, _MOST_DICE)
        shown.dead[index] = not shapes.is_live(room)
        for slot in range(SCULPTURE_SLOTS):
            shown.finished[index, slot] = room.missing[slot] == 0
            shown.progress[index, slot] = _progress(room.missing[slot])
        for value in range(1, 7):
            cells = shapes.spots(room, value, cards.any_neighbour)
            for slot in range(SCULPTURE_SLOTS):
                shown.wanted[index, value - 1] += cells & room.growth[slot] != 0


@small_kernel
def _show_display(state: State, cards: Cards, seat: int, shown: _Summary) -> None:
    for slot, number in enumerate(state.sculptures):
        if number != NONE:
            card = cards.sculptures[number]
            shown.card_worth[slot] = min(card.points, _MOST_POINTS)
            shown.card_dice[slot] = min(card.dice, _MOST_DICE)
            shown.card_rewards[slot] = card.bonus_dice
    for slot, place in enumerate(state.artists):
        if place.card != NONE:
            artist = cards.artists[place.card]
            shown.effects[slot, artist.effect], shown.costs[slot] = 1, artist.cost
            if artist.effect == GAINS:
                shown.gifts[slot, artist.amount - 1] = 1
            shown.own_bids[slot] = place.bidder == seat
            shown.rival_bids[slot] = place.value * (place.bidder != seat)
            shown.pending_effect[artist.effect] |= slot == state.pending


@small_kernel
def _show_rivals(state: State, seat: int, shown: _Summary) -> None:
    shown.lead = min(max(lead_of(state, seat), -_MOST_LEAD), _MOST_LEAD)
    for other in range(state.players):
        if other != seat:
            rival = state.seats[other]
            shown.cards_won[1] = max(shown.cards_won[1], rival.sculptures)
            for room in rival.rooms:
                for slot, missing in enumerate(room.missing):
                    shown.threat[slot] = max(shown.threat[slot], _progress(missing))


@kernel
def _summarise(state: State, cards: Cards, seat: int, shown: _Summary) -> None:
    clear(shown)
    player, shown.moving = state.seats[seat], seat == state.current
    for value in range(1, 7):
        for dice in range(_held(state, seat, value)):
            shown.hand[dice, value - 1] = 1
        shown.bonus_values[value - 1] = min(player.showing[value], 2)
        shown.salvaged[value - 1] = min(state.salvage[value], _MOST_HELD) * shown.moving
        shown.museum_wants[value - 1] = has(state.museum.faces, value)
    shown.bonus_dice, shown.spare = min(player.bonus_dice, 4), min(player.supply, _MOST_DICE)
    shown.museum_left, shown.cards_won[0] = min(state.museum.missing, _MOST_DICE), player.sculptures
    _show_workrooms(state, cards, seat, shown)
    _show_display(state, cards, seat, shown)
    _show_rivals(state, seat, shown)


@kernel
def _write_vector(state: State, cards: Cards, seat: int, vector: Floats32) -> None:
    codes = scratch(_Codes)
    _summarise(state, cards, seat, view(codes.summary, _SUMMARY))
    observe(state, cards, seat, codes.seen)  # type: ignore[arg-type]
    for index in range(_SUMMARY_SIZE):
        vector[index] = np.float32(codes.summary[index]) / _VECTOR_HIGH[index]
    for index in range(_SEEN_SIZE - _OWN_ROOMS):
        code = np.float32(codes.seen[_OWN_ROOMS + index])
        vector[_SUMMARY_SIZE + index] = code / _VECTOR_HIGH[_SUMMARY_SIZE + index]


@entry
def write_planes(
    states: Bytes, decks: Bytes, games: Ints, seats: Ints, planes: Floats32, vectors: Floats32
) -> None:
    """A game's planes are one flat row."""
    for index in range(len(games)):
        state, seat, row = view(states[games[index]], State), seats[index], planes[index]
        cards = view(decks[state.deck], Cards)
        clear(row)
        for place, room in enumerate(state.seats[seat].rooms):
            _show_room(state, cards, seat, room, row[place * ROOM_PLANES * CELLS :])
        _show_museum(state, cards, row[ROOMS * ROOM_PLANES * CELLS :])
        _write_vector(state, cards, seat, vectors[index])
