"""The records that kernels work on: a game's state, and the deck that it is played with.

Arrays that are indexed by a die's value have 8 entries, so that values 0 and 7 read as nothing.
A set of faces has bit V for face V. Sets of cells are explained in shapes.py.
"""

import numpy as np

from ..kernels.structs import Matrix, Struct, Vector, field

DICE = 20
SEATS = 4
ROOMS = 2
SCULPTURE_SLOTS = 3
ARTIST_SLOTS = 4
MAX_CARDS = 64  # of each kind
MAX_BONUS = 8
MAX_POSES = 8  # four quarter turns, and their mirror images
MAX_PLACEMENTS = MAX_POSES * 16
ALL_FACES = 0b1111110
NONE = -1

EFFECTS = ("gain", "choose", "remove", "move", "adjust", "copy")
GAINS, CHOOSES, REMOVES, LIFTS, ADJUSTS, COPIES = range(6)
SIZE_CLASSES = 5  # sculptures of up to 4 dice, of 5, 6, 7, and of 8 or more


class Room(Struct):
    columns: Vector[int] = field("i4", 16)  # by square: a byte a die, the bottom one lowest
    layers: Vector[int] = field("i4", 4)  # by level: the cells that hold a die
    bottoms: Vector[int] = field("i4", 8)  # by value: the cells whose bottom die shows it
    tops: Vector[int] = field("i4", 8)
    growth: Vector[int] = field("i4", SCULPTURE_SLOTS)  # the cells where a die still fits the card
    missing: Vector[int] = field("i1", SCULPTURE_SLOTS)  # the dice to go; NONE if it cannot fit
    dice: int = field("i1")


class Player(Struct):
    won: int = field("i8")  # the set of completed sculpture cards
    storeroom: Vector[int] = field("i1", 8)  # by value: how many
    bonus: Vector[int] = field("i1", MAX_BONUS)  # each die's faces, in spending order, then zeros
    showing: Vector[int] = field("i1", 8)  # by value: how many bonus dice can show it
    museum_levels: Vector[int] = field("i1", 16)  # by square: the set of levels with an own die
    points: int = field("i2")
    supply: int = field("i1")
    bonus_dice: int = field("i1")
    museum_dice: int = field("i1")
    sculptures: int = field("i1")
    rooms: Vector[Room] = field(Room, ROOMS)


class ArtistSlot(Struct):
    card: int = field("i1")
    bidder: int = field("i1")
    value: int = field("i1")
    ready: int = field("i1")


class MuseumSite(Struct):
    values: Vector[int] = field("i1", 16)  # by square
    heights: Vector[int] = field("i1", 16)
    spots: Vector[int] = field("i4", 8)  # by value: the cells where it may go
    card: int = field("i1")
    missing: int = field("i1")
    faces: int = field("i1")  # the values that have a spot


class State(Struct):
    # These four belong to whoever runs the game, not to the position.
    seed: int = field("i8")
    artist_draws: int = field("i8")
    last_turn: int = field("i8")  # the turn at which the game is cut off
    deck: int = field("i8")  # its row among the decks of a batch
    turn: int = field("i8")
    sculpture_pile: int = field("i8")  # sets of cards
    artist_pile: int = field("i8")
    artist_discard: int = field("i8")
    tray: Vector[int] = field("i1", 8)  # by value: how many
    salvage: Vector[int] = field("i1", 8)
    artists: Vector[ArtistSlot] = field(ArtistSlot, ARTIST_SLOTS)  # a card is NONE until drawn
    sculptures: Vector[int] = field("i1", SCULPTURE_SLOTS)
    players: int = field("i1")
    current: int = field("i1")
    rolled: int = field("i1")
    over: int = field("i1")
    pending: int = field("i1")  # the slot of the artist in use, or NONE
    lifted: int = field("i1")  # the value of the die in Pascin's hand, or 0
    lifted_room: int = field("i1")
    lifted_cell: int = field("i1")
    museum: MuseumSite = field(MuseumSite)
    seats: Vector[Player] = field(Player, SEATS)


POSITION_START = State.dtype.fields["turn"][1]  # type: ignore[index]


class Header(Struct):
    """What a state has before its seats."""

    bytes: Vector[int] = field("u1", State.dtype.fields["seats"][1])  # type: ignore[index]


# By the number of players, the bytes of a state that are in use. The rest are zeros.
BYTES_USED = Header.size + Player.size * np.arange(SEATS + 1)


class SculptureCard(Struct):
    # A placement is a pose of the card, slid so that one of its squares lies at 0,0.
    placements: Matrix[int] = field("i4", 4, MAX_PLACEMENTS)  # by level: its cells in a workroom
    placement_pose: Vector[int] = field("i1", MAX_PLACEMENTS)
    placement_slide: Vector[int] = field("i1", MAX_PLACEMENTS)  # in cells
    poses: Matrix[int] = field("i4", MAX_POSES, 4)  # by level: its cells
    placement_count: int = field("i8")
    shape_key: int = field("i8")  # equal for equal shapes under equal rules, in any deck
    shape: Vector[int] = field("i1", 16)
    bonus_faces: Matrix[int] = field("i1", 2, 6)  # 1 where the die can show the face
    bonus: Vector[int] = field("i1", 2)
    bonus_dice: int = field("i1")
    points: int = field("i1")
    dice: int = field("i1")
    columns: int = field("i1")


class ArtistCard(Struct):
    effect: int = field("i1")
    cost: int = field("i1")
    amount: int = field("i1")  # the card's `value` or `step`


class MuseumCard(Struct):
    plan: Vector[int] = field("i1", 16)
    cells: int = field("i4")
    dice: int = field("i1")
    cornerstone: int = field("i1")


class Cards(Struct):
    any_neighbour: int = field("i1")
    mirrors: int = field("i1")
    first_roll: Vector[int] = field("i1", SEATS)
    complete_at_once: int = field("i1")
    sculptures_to_end: int = field("i1")
    museum_points: int = field("i1")
    all_sculptures: int = field("i8")  # sets of cards
    all_artists: int = field("i8")
    museums_for: Vector[int] = field("i8", SEATS + 1)  # by the number of players
    of_size: Vector[int] = field("i8", SIZE_CLASSES)
    with_effect: Vector[int] = field("i8", len(EFFECTS))
    artists: Vector[ArtistCard] = field(ArtistCard, MAX_CARDS)
    museums: Vector[MuseumCard] = field(MuseumCard, MAX_CARDS)
    sculptures: Vector[SculptureCard] = field(SculptureCard, MAX_CARDS)


STATE, CARDS = State.dtype, Cards.dtype
