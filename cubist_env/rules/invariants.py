"""What holds in every position. Tests check games with this, and the reader checks positions."""

from functools import partial

from ..kernels.bits import count, members, only
from ..kernels.jit import entry, kernel
from ..kernels.memory import clear, scratch, view, word
from ..kernels.structs import Bytes
from . import shapes
from .actions import ACTIONS, MoveSet, is_offered, move_count
from .faults import LEGAL, fault_of, numbered
from .hand import add_bonus, total
from .legal import offer_moves
from .shapes import CELL_OF, FIRST_COLUMN, FIRST_ROW, SQUARES
from .state import DICE, NONE, Cards, Player, State

BREACHES = [""]
_breach = partial(numbered, BREACHES)

SOUND = 0
_DICE = _breach("players[{detail}]: a player has 20 dice, no more and no fewer")
_SCORE = _breach("players[{detail}]: the score is not that of the player's cards and museum dice")
_SPLIT = _breach("players[{detail}].workrooms: a sculpture's columns must be joined edge to edge")
_OFF_ORIGIN = _breach("players[{detail}].workrooms: a sculpture's least X and least Y must be 0")
_SPLIT_MUSEUM = _breach("museum.columns: the columns must be joined edge to edge")
_SCULPTURES = _breach("sculptures: each card must be in exactly one place")
_ARTISTS = _breach("artists: each card must be in exactly one place")
_ENDING = _breach(
    "over: a game is over exactly when a player has enough sculptures or the museum is finished"
)
_STUCK = _breach("the game is not over, but no move is legal (is the roll still to be made?)")
_MASK = _breach("the mask and the rules disagree about action {detail}")
_SENSIBLE = _breach("the sensible mask is empty, or offers the illegal action {detail}")


@kernel
def _dice_in_play(state: State, cards: Cards, seat: int) -> int:
    """A player's dice that are not in the supply."""
    player = state.seats[seat]
    dice = total(player.storeroom) + player.bonus_dice
    for levels in player.museum_levels:
        dice += count(levels)
    for room in player.rooms:
        for layer in room.layers:
            dice += count(layer)
    for artist in state.artists:
        if artist.bidder == seat:
            dice += cards.artists[artist.card].cost
    if seat == state.current:
        dice += total(state.tray) + total(state.salvage) + (state.lifted > 0)
    return dice


@kernel
def _points_held(state: State, cards: Cards, seat: int) -> int:
    points = cards.museum_points * state.seats[seat].museum_dice
    for card in members(state.seats[seat].won):
        points += cards.sculptures[card].points
    return points


@kernel
def _player_breach(state: State, cards: Cards, seat: int) -> int:
    player = state.seats[seat]
    if player.supply < 0 or player.supply + _dice_in_play(state, cards, seat) != DICE:
        return _DICE
    if player.points != _points_held(state, cards, seat):
        return _SCORE
    for room in player.rooms:
        built = room.layers[0]
        if not shapes.is_connected(built):
            return _SPLIT
        if built and not (built & FIRST_COLUMN and built & FIRST_ROW):
            return _OFF_ORIGIN
    return SOUND


@kernel
def _cards_breach(state: State, cards: Cards) -> int:
    seen, number = state.sculpture_pile, count(state.sculpture_pile)
    for seat in range(state.players):
        seen |= state.seats[seat].won
        number += state.seats[seat].sculptures
    for card in state.sculptures:
        if card != NONE:
            seen |= only(card)
            number += 1
    if seen != cards.all_sculptures or number != count(seen):
        return _SCULPTURES
    seen = state.artist_pile | state.artist_discard
    number = count(state.artist_pile) + count(state.artist_discard) + len(state.artists)
    for artist in state.artists:
        seen |= only(artist.card)
    return _ARTISTS if seen != cards.all_artists or number != count(seen) else SOUND


@kernel
def _moves_breach(state: State, cards: Cards) -> tuple[int, int]:
    legal, sensible = scratch(MoveSet), scratch(MoveSet)
    offer_moves(state, cards, False, legal)
    offer_moves(state, cards, True, sensible)
    for action in range(ACTIONS):
        if is_offered(legal, action) != (fault_of(state, cards, action)[0] == LEGAL):
            return _MASK, action
        if is_offered(sensible, action) and not is_offered(legal, action):
            return _SENSIBLE, action
    if not state.over and move_count(sensible) == 0:
        return (_SENSIBLE if move_count(legal) else _STUCK), NONE
    return SOUND, 0


@kernel
def breach(state: State, cards: Cards) -> tuple[int, int]:
    """The first invariant that a state breaks, which is SOUND if there is none, and its detail."""
    ended = state.museum.missing == 0
    for seat in range(state.players):
        if _player_breach(state, cards, seat) != SOUND:
            return _player_breach(state, cards, seat), seat
        ended |= state.seats[seat].sculptures >= cards.sculptures_to_end
    built = 0
    for square in range(SQUARES):
        if state.museum.heights[square]:
            built |= only(CELL_OF[square])
    if not shapes.is_connected(built):
        return _SPLIT_MUSEUM, 0
    if _cards_breach(state, cards) != SOUND:
        return _cards_breach(state, cards), 0
    if ended != (state.over != 0):
        return _ENDING, 0
    return _moves_breach(state, cards)


@kernel
def _count_pieces(player: Player) -> None:
    """From its cards, its museum dice, its workrooms' columns and its bonus dice in any order."""
    player.sculptures, bonus = count(player.won), word(player.bonus, 0)
    for levels in player.museum_levels:
        player.museum_dice += count(levels)
    clear(player.bonus)
    while bonus:
        add_bonus(player, bonus & 0xFF)
        bonus >>= 8
    for room in player.rooms:
        for square in range(SQUARES):
            column = room.columns[square] + 0
            while column:
                shapes.stack_die(room, CELL_OF[square], column & 0xFF)
                column >>= 8


@entry
def work_out_the_rest(states: Bytes, decks: Bytes) -> None:
    """Fill in what a written position leaves unsaid."""
    state, cards = view(states, State), view(decks, Cards)
    state.museum.missing = cards.museums[state.museum.card].dice
    for height in state.museum.heights:
        state.museum.missing -= height
    for seat in range(state.players):
        player = state.seats[seat]
        _count_pieces(player)
        player.supply = max(DICE - _dice_in_play(state, cards, seat), NONE)
        player.points = _points_held(state, cards, seat)
    shapes.survey_museum(state, cards)
    shapes.fit_all_rooms(state, cards)


@entry
def check_invariants(states: Bytes, decks: Bytes) -> tuple[int, int]:
    return breach(view(states, State), view(decks, Cards))
