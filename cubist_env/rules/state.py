"""The records that kernels work on: a game's state, and the deck that it is played with.

Arrays that are indexed by a die's value have 8 entries, so that values 0 and 7 read as nothing.
A set of faces has bit V for face V. Sets of cells are explained in shapes.py.
"""

from typing import Any, TypeAlias

import numpy as np

# numba gives a record's fields as attributes, which no static type describes.
State: TypeAlias = Any
Player: TypeAlias = Any
Room: TypeAlias = Any
Cards: TypeAlias = Any
Array: TypeAlias = Any

DICE = 20
SEATS = 4
ROOMS = 2
SCULPTURE_SLOTS = 3
ARTIST_SLOTS = 4
MAX_CARDS = 64  # of each kind
MAX_BONUS = 8
MAX_POINTS = 266
MAX_POSES = 8  # four quarter turns, and their mirror images
MAX_PLACEMENTS = MAX_POSES * 16
SCULPTURES_TO_END = 5
MUSEUM_POINTS = 2
ALL_FACES = 0b1111110
NONE = -1

EFFECTS = ("gain", "choose", "remove", "move", "adjust", "copy")
GAINS, CHOOSES, REMOVES, MOVES, ADJUSTS, COPIES = range(6)
SIZE_CLASSES = 5  # sculptures of up to 4 dice, of 5, 6, 7, and of 8 or more


def untyped_layout(**fields: Any) -> np.dtype[np.void]:
    """A record type. Each field is a type, or a type followed by its shape."""
    specs = {name: spec if isinstance(spec, tuple) else (spec,) for name, spec in fields.items()}
    return np.dtype([(name, spec[0], spec[1:]) for name, spec in specs.items()], align=True)


ROOM = untyped_layout(
    columns=("i4", 16),  # by square: a byte for each die's value, the bottom one lowest
    layers=("i4", 4),  # by level: the cells that hold a die
    bottoms=("i4", 8),  # by value: the cells whose bottom die shows it
    tops=("i4", 8),
    growth=("i4", SCULPTURE_SLOTS),  # the cells where one more die still fits the slot's card
    missing=("i1", SCULPTURE_SLOTS),  # the dice that the card still needs; NONE if it cannot fit
    dice="i1",
)

PLAYER = untyped_layout(
    won="i8",  # the set of completed sculpture cards
    storeroom=("i1", 8),  # by value: how many
    bonus=("i1", MAX_BONUS),  # each die's faces, in spending order, then zeros
    showing=("i1", 8),  # by value: how many bonus dice can show it
    museum_levels=("i1", 16),  # by square: the set of levels where this player has a die
    points="i2",
    supply="i1",
    bonus_dice="i1",
    museum_dice="i1",
    sculptures="i1",
    rooms=(ROOM, ROOMS),
)

ARTIST_SLOT = untyped_layout(card="i1", bidder="i1", value="i1", ready="i1")

MUSEUM = untyped_layout(
    values=("i1", 16),  # by square
    heights=("i1", 16),
    spots=("i4", 8),  # by value: the cells where it may go
    card="i1",
    missing="i1",
    faces="i1",  # the values that have a spot
)

STATE = untyped_layout(
    # These four belong to whoever runs the game, not to the position.
    seed="i8",
    artist_draws="i8",
    last_turn="i8",  # the turn at which the game is cut off
    deck="i8",  # its row among the decks of a batch
    turn="i8",
    sculpture_pile="i8",  # sets of cards
    artist_pile="i8",
    artist_discard="i8",
    tray=("i1", 8),  # by value: how many
    salvage=("i1", 8),
    artists=(ARTIST_SLOT, ARTIST_SLOTS),  # a card is NONE until it is drawn
    sculptures=("i1", SCULPTURE_SLOTS),
    players="i1",
    current="i1",
    rolled="i1",
    over="i1",
    pending="i1",  # the slot of the artist in use, or NONE
    lifted="i1",  # the value of the die in Pascin's hand, or 0
    lifted_room="i1",
    lifted_cell="i1",
    museum=MUSEUM,
    seats=(PLAYER, SEATS),
)
POSITION_START = STATE.fields["turn"][1]  # type: ignore[index]

SCULPTURE_CARD = untyped_layout(
    # A placement is a pose of the card, slid so that one of its squares lies at 0,0.
    placements=("i4", 4, MAX_PLACEMENTS),  # by level: its cells, as far as a workroom reaches
    placement_pose=("i1", MAX_PLACEMENTS),
    placement_slide=("i1", MAX_PLACEMENTS),  # in cells
    poses=("i4", MAX_POSES, 4),  # by level: its cells
    placement_count="i8",
    shape_key="i8",  # equal for equal shapes under equal rules, in any deck
    shape=("i1", 16),
    bonus_faces=("i1", 2, 6),  # 1 where the die can show the face
    bonus=("i1", 2),
    bonus_dice="i1",
    points="i1",
    dice="i1",
    columns="i1",
)

ARTIST_CARD = untyped_layout(effect="i1", cost="i1", amount="i1")  # the card's `value` or `step`
MUSEUM_CARD = untyped_layout(plan=("i1", 16), cells="i4", dice="i1", cornerstone="i1")

CARDS = untyped_layout(
    any_neighbour="i1",
    mirrors="i1",
    all_sculptures="i8",  # sets of cards
    all_artists="i8",
    museums_for=("i8", SEATS + 1),  # by the number of players
    of_size=("i8", SIZE_CLASSES),
    with_effect=("i8", len(EFFECTS)),
    artists=(ARTIST_CARD, MAX_CARDS),
    museums=(MUSEUM_CARD, MAX_CARDS),
    sculptures=(SCULPTURE_CARD, MAX_CARDS),
)
