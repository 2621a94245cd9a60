"""A seat's *threats*: what each roll would let it finish in its next turn, as the table stands.

A value network errs most where one turn can finish two cards, or a card and the museum, and so win.
That is a matter of counting dice, so it is counted here, with a lane for each of the 36 rolls.
"""

import numpy as np

from cubist_env.encoding.fields import Fields, feature
from cubist_env.encoding.recipes import (
    RecipeCache,
    RecipeList,
    find_recipes,
    list_recipes,
    make_space,
    room_key,
)
from cubist_env.kernels.bits import count, has, members, mix, only
from cubist_env.kernels.jit import kernel, small_kernel
from cubist_env.kernels.lanes import (
    BYTE_LANES,
    added,
    excess,
    load,
    small_integers,
    store,
    where_above,
)
from cubist_env.kernels.memory import clear, scratch, view, word
from cubist_env.kernels.structs import Bytes, Matrix, Struct, Vector, field
from cubist_env.rules.hand import faces_in
from cubist_env.rules.shapes import CELL_OF, SQUARES, fit_display, stack_die
from cubist_env.rules.state import (
    ADJUSTS,
    ALL_FACES,
    CHOOSES,
    COPIES,
    DICE,
    GAINS,
    NONE,
    ROOMS,
    SCULPTURE_SLOTS,
    SEATS,
    Cards,
    Room,
    State,
)

ROLLS = 36
_OWN_SPARES = 6  # two more come with a card, and a set of them is a byte
_NEVER = 99
_LANE = np.arange(BYTE_LANES)
_IS_ROLL = (_LANE < ROLLS).astype(np.int8)
_ROLLED = np.ravel([(face == _LANE // 6) * 1 + (face == _LANE % 6) for face in range(6)]).astype(
    "i1"
)


class Threats:
    win_rolls = feature((), 36, "the *finishing rolls* that end the game with the seat ahead")
    end_rolls = feature((), 36, "the *finishing rolls* that end the game, whoever is ahead")
    card_rolls = feature((2,), 36, "the *finishing rolls* that win at least 1 and 2 cards")
    museum_rolls = feature((), 36, "the *finishing rolls* that finish the museum")
    sure = feature(
        (4,), 1, "1 if `win_rolls` is over 0 and 35; the same for the first `card_rolls`"
    )
    mean_points = feature(
        (),
        100,
        "8 × the mean, over the 36 rolls, of the most points of cards that the seat could "
        "*finish*, rounded down, up to 100",
    )
    mean_bonus = feature(
        (), 64, "8 × the mean number of bonus dice that it would have after that, rounded down"
    )


THREATS = Fields(Threats)


class _SeatThreats(Struct):
    key: int = field("i8")  # a hash of what they rest on
    row: Threats = field(THREATS.record)
    rolls: Matrix[int] = field("i1", ROOMS, SCULPTURE_SLOTS)  # that finish each project


class TableThreats(Struct):
    """It starts as zeros for each deck. In a turn's search most seats' threats stay the same."""

    seats: Vector[_SeatThreats] = field(_SeatThreats, SEATS)


class _Means(Struct):
    """What a seat has under every roll. *Spare* dice may be spent as one of several faces."""

    hand: int = field("i8")  # a byte for each value
    rolled: int = field("i8")  # the dice still to be rolled
    dice: int = field("i8")  # those, with the hand and the spare dice
    bonus: int = field("i8")  # the set of spare dice that are bonus dice
    faces: Vector[int] = field("i8", 8)  # of each spare die
    order: Vector[int] = field("i8", 6)  # the values, with those that fewest can show first


class _Hands(Struct):
    """What is left under each roll."""

    dice: Matrix[int] = field("i1", 6, BYTE_LANES)  # in the order of the means
    spare: Vector[int] = field("i1", BYTE_LANES)
    able: Vector[int] = field("i1", BYTE_LANES)  # 1 if the roll gets so far


class _Best(Struct):
    """The best that each roll has done."""

    wins: Vector[int] = field("i1", BYTE_LANES)
    ends: Vector[int] = field("i1", BYTE_LANES)
    museum: Vector[int] = field("i1", BYTE_LANES)
    cards: Matrix[int] = field("i1", 3, BYTE_LANES)
    points: Vector[int] = field("i1", BYTE_LANES)
    bonus: Vector[int] = field("i1", BYTE_LANES)


class _Rooms(Struct):
    empty: Room = field(Room)
    museum: Room = field(Room)
    plan: Room = field(Room)
    recipes: RecipeList = field(RecipeList)  # the museum's, with a length of NONE until needed


@kernel
def _gather(state: State, cards: Cards, seat: int, means: _Means, hands: _Hands) -> int:
    """Fill in a seat's means and its hands. Gives the set of its spare dice."""
    player, is_moving = state.seats[seat], seat == state.current
    has_rolled, spares = is_moving and state.rolled != 0, min(player.bonus_dice, _OWN_SPARES)
    clear(means)
    means.hand = word(state.tray if is_moving else player.storeroom, 0)
    means.rolled, means.bonus = 0 if has_rolled else 2, only(spares) - 1
    for die in range(spares):
        means.faces[die] = player.bonus[die]
    for slot, artist in enumerate(state.artists):
        is_hired = artist.bidder == seat and (artist.ready != 0 or not has_rolled)
        if is_hired or (is_moving and slot == state.pending):
            card, faces = cards.artists[artist.card], 0
            if card.effect == GAINS:
                means.hand += only(8 * card.amount)
            elif card.effect == ADJUSTS and player.bonus_dice:
                first = means.faces[0]
                means.faces[0] |= (first << card.amount | first >> card.amount) & ALL_FACES
            for other in range(state.players if card.effect == COPIES else 0):
                faces |= faces_in(state.seats[other].storeroom) * (other != seat)
            if (faces or card.effect == CHOOSES) and spares < _OWN_SPARES:
                means.faces[spares] = faces or ALL_FACES
                spares += 1
    means.dice, place = means.rolled + spares, 0
    for showing in range(9):
        for value in range(1, 7):
            if player.showing[value] == showing:
                means.order[place], held = value, means.hand >> 8 * value & 0xFF
                rolled = load(_ROLLED, BYTE_LANES * (value - 1)) * (means.rolled >> 1)
                store(hands.dice[place], 0, rolled + held)
                means.dice, place = means.dice + held, place + 1
        if place == 6:
            break
    store(hands.spare, 0, small_integers(only(spares) - 1))
    store(hands.able, 0, load(_IS_ROLL, 0))
    return only(spares) - 1


@kernel
def _pay(before: _Hands, means: _Means, spares: int, recipes: RecipeList, after: _Hands) -> int:
    """Under each roll, pay for the recipe that takes the fewest spare dice. Counts the rolls."""
    cheapest, lacking = where_above(load(before.able, 0), 0, _NEVER, 0), scratch(_Hands).dice
    clear(after)
    for index in range(recipes.length):
        for place in range(6):
            need = small_integers(recipes.recipes[index] >> 5 * (means.order[place] - 1) & 31)
            store(lacking[place], 0, excess(need, load(before.dice[place], 0)))
        spare, cost, rest = load(before.spare, 0), small_integers(0), small_integers(0)
        for die in members(spares):
            had = left = spare >> die & 1
            for place in range(6):
                shows = left & (means.faces[die] >> means.order[place])
                spent = where_above(load(lacking[place], 0), 0, shows, 0)
                store(lacking[place], 0, load(lacking[place], 0) - spent)
                left = left - spent
            spare, cost = spare - where_above(had, left, only(die), 0), cost + had - left
        for place in range(6):
            rest = rest | load(lacking[place], 0)
        cost = where_above(rest, 0, _NEVER, cost)
        for place in range(6):
            need = small_integers(recipes.recipes[index] >> 5 * (means.order[place] - 1) & 31)
            left, kept = excess(load(before.dice[place], 0), need), load(after.dice[place], 0)
            store(after.dice[place], 0, where_above(cheapest, cost, left, kept))
        store(after.spare, 0, where_above(cheapest, cost, spare, load(after.spare, 0)))
        store(after.able, 0, where_above(cheapest, cost, 1, load(after.able, 0)))
        cheapest = where_above(cheapest, cost, cost, cheapest)
    return added(load(after.able, 0))


@kernel
def _build(
    room: Room,
    state: State,
    cards: Cards,
    slot: int,
    means: _Means,
    spares: int,
    cache: RecipeCache,
    before: _Hands,
    after: _Hands,
) -> int:
    """Pay for a card, with the recipes that some roll might cover."""
    near, most = scratch(RecipeList), means.hand
    place = find_recipes(room, room_key(room), cards, state.sculptures[slot], cache)
    for die in members(spares):
        for value in range(1, 7):
            most += has(means.faces[die], value) * only(8 * value)
    near.length, flags = 0, scratch(_Hands).able
    for number in range(place >> 4, (place >> 4) + (place & 15)):
        counts, unaided = cache.blocks[number].counts, small_integers(0)
        aided = unaided
        for face in range(6):
            unaided = unaided + excess(load(counts[face], 0), means.hand >> 8 * face + 8)
            aided = aided + excess(load(counts[face], 0), most >> 8 * face + 8)
        far = excess(unaided, means.rolled + count(spares)) | excess(aided, means.rolled)
        store(flags, 0, where_above(far, 0, 0, 1))
        for bit in members(word(flags, 0) | word(flags, 1) << 1):
            recipe = 0
            for face in range(6):
                recipe |= counts[face, (bit >> 3) + 8 * (bit & 1)] << 5 * face
            near.recipes[near.length] = recipe
            near.length += 1
    return _pay(before, means, spares, near, after) if near.length else 0


@kernel
def _list_museum(state: State, cards: Cards, rooms: _Rooms) -> None:
    """The museum is built as a workroom would be."""
    clear(rooms.museum)
    clear(rooms.plan)
    for square in range(SQUARES):
        for level in range(cards.museums[state.museum.card].plan[square]):
            stack_die(rooms.plan, CELL_OF[square], 1)
            if level < state.museum.heights[square]:
                stack_die(rooms.museum, CELL_OF[square], state.museum.values[square])
    rooms.recipes.length = 0
    list_recipes(rooms.museum, rooms.plan.layers, 0, cards.any_neighbour, rooms.recipes)


@small_kernel
def _keep(flags: Vector[int], hands: _Hands, is_so: bool) -> None:
    store(flags, 0, load(flags, 0) | load(hands.able, 0) & int(is_so))


@kernel
def _tally(
    state: State,
    cards: Cards,
    seat: int,
    means: _Means,
    hands: _Hands,
    bonus: int,
    won: tuple[int, int, int],
    rooms: _Rooms,
    best: _Best,
) -> None:
    """Note what these hands have `won`, and what their `bonus` dice could add in the museum.

    `won` is the number of cards, their points, and the bonus dice that the last has yet to give.
    """
    player, missing, rival = state.seats[seat], state.museum.missing, 0
    for other in range(state.players):
        rank = state.seats[other].points * (DICE + 1) + state.seats[other].museum_dice
        rival = max(rival, rank * (other != seat))
    behind = rival - (player.points + won[1]) * (DICE + 1) - player.museum_dice
    needed = max(behind // (cards.museum_points * (DICE + 1) + 1) + 1, 0)  # museum dice, to win
    able, left, fitting = load(hands.able, 0), small_integers(won[2]), small_integers(0)
    for die in members(bonus):
        has_die = load(hands.spare, 0) >> die & 1
        left = left + has_die
        fitting = fitting + (has_die & int(means.faces[die] & state.museum.faces != 0))
    points, before = where_above(able, 0, min(won[1], 100) + 1, 0), load(best.points, 0)
    store(best.bonus, 0, where_above(points, before, left, load(best.bonus, 0)))
    store(best.points, 0, where_above(points, before, points, before))
    _keep(best.cards[won[0]], hands, True)
    if player.sculptures + won[0] == cards.sculptures_to_end:
        _keep(best.ends, hands, True)
        ahead = where_above(fitting, min(needed, 9) - 1, able & int(needed < missing), 0)
        store(best.wins, 0, load(best.wins, 0) | ahead)
    elif missing <= count(bonus) and state.museum.faces:
        if rooms.recipes.length == NONE:
            _list_museum(state, cards, rooms)
        alone, after = scratch(_Hands), scratch(_Hands)
        clear(alone.dice)
        store(alone.spare, 0, load(hands.spare, 0))
        store(alone.able, 0, able)
        _pay(alone, means, bonus, rooms.recipes, after)
        _keep(best.museum, after, True)
        _keep(best.ends, after, True)
        _keep(best.wins, after, needed <= missing)


@kernel
def _find(
    state: State, cards: Cards, seat: int, table: int, cache: RecipeCache, found: _SeatThreats
) -> None:
    means, rooms, best = scratch(_Means), scratch(_Rooms), scratch(_Best)
    start, first, second = scratch(_Hands), scratch(_Hands), scratch(_Hands)
    player, spares = state.seats[seat], _gather(state, cards, seat, means, start)
    key = table ^ mix(means.hand, means.rolled) ^ mix(mix(means.bonus, 3), word(player.bonus, 0))
    key ^= mix(room_key(player.rooms[0]), 4) ^ mix(room_key(player.rooms[1]), 5)
    for die in members(spares):
        key ^= mix(means.faces[die], 6 + die)
    if key == found.key:
        return
    found.key, rooms.recipes.length = key, NONE
    clear(rooms.empty)
    clear(best)
    clear(found.rolls)
    _tally(state, cards, seat, means, start, means.bonus, (0, 0, 0), rooms, best)
    is_last = player.sculptures + 1 == cards.sculptures_to_end
    fit_display(state, cards, rooms.empty)
    # After the workrooms comes one that has been cleared.
    for index in range(ROOMS + (min(player.rooms[0].dice, player.rooms[1].dice) > 0)):
        room = player.rooms[index] if index < ROOMS else rooms.empty
        for slot in range(SCULPTURE_SLOTS):
            if not 0 <= room.missing[slot] <= means.dice:
                continue
            rolls = _build(room, state, cards, slot, means, spares, cache, start, first)
            if index < ROOMS:
                found.rolls[index, slot] = rolls
            if rolls == 0:
                continue
            card = cards.sculptures[state.sculptures[slot]]
            gained = (only(card.bonus_dice * (not is_last)) - 1) << _OWN_SPARES
            means.faces[_OWN_SPARES], means.faces[_OWN_SPARES + 1] = card.bonus[0], card.bonus[1]
            store(first.spare, 0, load(first.spare, 0) | gained)
            bonus, more = means.bonus | gained, spares | gained
            _tally(state, cards, seat, means, first, bonus, (1, card.points + 0, 0), rooms, best)
            dice = means.dice + card.bonus_dice - room.missing[slot]
            for other in members((7 & ~only(index) | only(ROOMS)) * (not is_last)):
                next_room = player.rooms[other] if other < ROOMS else rooms.empty
                for next_slot in members(7 & ~only(slot)):
                    if 0 <= next_room.missing[next_slot] <= dice and _build(
                        next_room, state, cards, next_slot, means, more, cache, first, second
                    ):
                        last = cards.sculptures[state.sculptures[next_slot]]
                        won = 2, card.points + last.points, last.bonus_dice + 0
                        _tally(state, cards, seat, means, second, bonus, won, rooms, best)
    _sum_up(best, found.row)


@small_kernel
def _sum_up(best: _Best, row: Threats) -> None:
    row.win_rolls, row.end_rolls = added(load(best.wins, 0)), added(load(best.ends, 0))
    row.museum_rolls, points, bonus = added(load(best.museum, 0)), 0, 0
    for index in range(2):
        row.card_rolls[index] = added(load(best.cards[index + 1], 0))
        row.sure[index] = row.win_rolls > index * (ROLLS - 1)
        row.sure[2 + index] = row.card_rolls[0] > index * (ROLLS - 1)
    for lane in range(ROLLS):
        points, bonus = points + best.points[lane] - 1, bonus + best.bonus[lane]
    row.mean_points, row.mean_bonus = min(8 * points // ROLLS, 100), min(8 * bonus // ROLLS, 64)


@kernel
def find_threats(state: State, cards: Cards, recipes: Bytes, threats: TableThreats) -> None:
    museum, cache = state.museum, view(recipes, RecipeCache)
    table = mix(word(state.sculptures, 0) & 0xFFFFFFFF, museum.card)  # with the table's size
    for index in range(2):  # a value or a height takes half a byte
        table = mix(table, word(museum.values, index) | word(museum.heights, index) << 4)
    for seat in range(state.players):
        player = state.seats[seat]
        table = mix(table, player.points << 16 | player.museum_dice << 8 | player.sculptures)
    for seat in range(state.players):
        make_space(cache)
        _find(state, cards, seat, table, cache, threats.seats[seat])
