"""The planner's score: what a position is worth to the mover, in points, if the turn ends there."""

from typing import Any, TypeAlias

from cubist_env.engine import (
    ARTIST_SLOTS,
    END_KEEPING,
    GAINS,
    MUSEUM_POINTS,
    NONE,
    ROOMS,
    SCULPTURE_SLOTS,
    SCULPTURES_TO_END,
    Cards,
    Room,
    State,
    clear,
    count,
    faces_in,
    has,
    kernel,
    members,
    only,
    roll_is_due,
    scratch,
    share_of_win,
    small_kernel,
    spots,
    total,
    untyped_layout,
)

Weights: TypeAlias = Any
Backdrop: TypeAlias = Any

WIN = 1000.0

# `late` runs from 0 to 1 as someone nears the fifth sculpture or the museum nears its end.
WEIGHTS = untyped_layout(
    museum="f8",  # a die in the museum
    museum_late="f8",
    museum_lead="f8",  # more if ahead and less if behind, since it brings the end nearer
    museum_gift="f8",  # leaving a rival the bonus dice to finish the museum and win
    bonus="f8",  # a bonus die in hand
    bonus_late="f8",
    bonus_face="f8",  # each face after its first
    bonus_glut="f8",  # less for each other bonus die
    bonus_fits="f8",  # more if it could go in the museum now
    card="f8",  # a sculpture, beyond its points and dice
    card_lead="f8",
    card_trap="f8",  # a fourth sculpture with too few points to win with a fifth
    # A project is a card's worth times a chance, which falls with its distance.
    project="f8",
    project_late="f8",
    far_flat="f8",  # distance: a die missing on the table
    far_stack="f8",  # a die missing on top of another
    far_narrow="f8",  # divided by the number of faces that can be placed next
    far_race="f8",  # a rival who is near the same card
    near_wanted="f8",  # a bonus die that can be placed next
    near_bonus="f8",  # any bonus die
    losing_fifth="f8",  # the share of its worth that a fifth card keeps if it would lose
    other_room="f8",  # the share for the lesser workroom
    same_card="f8",  # the share for a second workroom that aims at the same card
    fallback="f8",  # the share for a workroom's other cards
    idle=("f8", 3),  # a workroom of 0, 1 or 2 dice, which may fit a card to come
    progress="f8",  # a die in a workroom that has a project
    middle="f8",  # a workroom that stands on a 3 or a 4
    deny="f8",  # taking a card from under a rival
    stored="f8",  # a die kept
    stored_wanted="f8",
    stored_near="f8",  # one away from a wanted face
    stored_middle="f8",
    stored_pair="f8",
    bid=("f8", 6),  # by effect
    bid_value="f8",  # high dice are hard to outbid
    bid_wanted="f8",  # an artist that gives a wanted face
    bid_ready="f8",  # less for not using it
    bid_late="f8",
    rival_bid="f8",
    no_supply="f8",  # each die short of the next roll
    # These two only steer the search toward positions with dice still to spend.
    loose_die="f8",
    salvage="f8",
)

# What is read once, at the start of the search.
BACKDROP = untyped_layout(late="f8", lead="f8", best_rival="i8", race=("f8", 3), prize=("f8", 3))
_CHANCES = untyped_layout(
    worth=("f8", ROOMS, SCULPTURE_SLOTS), faces=("i8", ROOMS, SCULPTURE_SLOTS)
)
_DIE_WORTH = untyped_layout(values=("f8", 7))


@small_kernel
def _chance(distance: float) -> float:
    """Close to exp(-distance), and the same on every machine."""
    base = 1 + max(distance, 0.0) / 8
    base *= base
    base *= base
    return 1 / (base * base)


@kernel
def read_backdrop(state: State, cards: Cards, backdrop: Backdrop) -> None:
    clear(backdrop)
    most = 0
    for seat in range(state.players):
        player = state.seats[seat]
        most = max(most, player.sculptures)
        if seat == state.current:
            continue
        backdrop.best_rival = max(backdrop.best_rival, player.points)
        for slot in range(SCULPTURE_SLOTS):
            for index in range(ROOMS):
                missing = player.rooms[index].missing[slot]
                if missing != NONE:
                    near = _chance(0.6 * (missing - 0.6 * player.bonus_dice - 0.5))
                    backdrop.race[slot] = max(backdrop.race[slot], near)
                    prize = near * (cards.sculptures[state.sculptures[slot]].points + 2)
                    backdrop.prize[slot] = max(backdrop.prize[slot], prize)
    backdrop.late = max((most / 4) ** 2, 1 / max(state.museum.missing, 1))
    lead = state.seats[state.current].points - backdrop.best_rival
    backdrop.lead = lead / (abs(lead) + 4)


@small_kernel
def _survey_room(
    state: State, cards: Cards, w: Weights, backdrop: Backdrop, index: int, chances: Room
) -> None:
    player = state.seats[state.current]
    room = player.rooms[index]
    for value in range(1, 7):
        cells = spots(room, value, cards.any_neighbour)
        for slot in range(SCULPTURE_SLOTS):
            chances.faces[index, slot] |= int(cells & room.growth[slot] != 0) << value
    for slot in range(SCULPTURE_SLOTS):
        missing, faces = room.missing[slot], chances.faces[index, slot]
        if missing == NONE or (missing and not faces):
            continue
        card = cards.sculptures[state.sculptures[slot]]
        flat = card.columns - count(room.layers[0])
        distance = w.far_flat * flat + w.far_stack * (missing - flat)
        distance += w.far_race * backdrop.race[slot]
        if missing:
            wanted = 0
            for die in range(player.bonus_dice):
                wanted += player.bonus[die] & faces != 0
            distance += w.far_narrow / count(faces) - w.near_wanted * min(wanted, missing - 1)
            distance -= w.near_bonus * min(player.bonus_dice, missing - 1)
        worth = card.points + w.card + card.bonus_dice * (w.bonus + w.bonus_late * backdrop.late)
        if player.sculptures == SCULPTURES_TO_END - 1:
            worth *= 1.0 if player.points + card.points > backdrop.best_rival else w.losing_fifth
        # A finished card left standing is always worth a little less than taking it.
        chances.worth[index, slot] = worth * _chance(max(distance, 0.1))


@kernel
def _projects(state: State, cards: Cards, w: Weights, backdrop: Backdrop) -> tuple[float, int]:
    """The worth of the mover's workrooms, and the faces that their main projects want next."""
    chances = scratch(_CHANCES)
    clear(chances)
    extras = every = 0.0
    for index in range(ROOMS):
        _survey_room(state, cards, w, backdrop, index, chances)
        room = state.seats[state.current].rooms[index]
        extras += w.idle[room.dice] if room.dice < 3 else 0.0
        worth = chances.worth[index]
        extras += w.progress * room.dice * (worth[0] + worth[1] + worth[2] > 0)
        extras += w.middle * (room.bottoms[3] | room.bottoms[4] != 0)
    best, both, wanted = 0.0, 0.0, 0
    for first in range(SCULPTURE_SLOTS):
        every += chances.worth[0, first] + chances.worth[1, first]
        for second in range(SCULPTURE_SLOTS):
            a, b = chances.worth[0, first], chances.worth[1, second]
            pair = max(a, b) + min(a, b) * (w.same_card if first == second else w.other_room)
            if pair > best:
                best, both = pair, a + b
                wanted = chances.faces[0, first] if a > b else chances.faces[1, second]
    scale = w.project + w.project_late * backdrop.late
    return scale * (best + w.fallback * (every - both)) + extras, wanted


@kernel
def _keep(state: State, w: Weights, wanted: int) -> tuple[float, int]:
    """The worth of the best dice to store, and the `end` that stores them."""
    worth = scratch(_DIE_WORTH).values
    faces = faces_in(state.tray)
    for value in members(faces):
        worth[value] = w.stored + w.stored_wanted * has(wanted, value)
        worth[value] += w.stored_near * has(wanted << 1 | wanted >> 1, value)
        worth[value] += w.stored_middle * min(value - 1, 6 - value)
    best, end = -WIN if faces else 0.0, END_KEEPING[0, 0]
    for first in members(faces):
        if total(state.tray) == 1:
            return worth[first], END_KEEPING[first, 0]
        for second in members(faces & -only(first + (state.tray[first] < 2))):
            pair = worth[first] + worth[second] + w.stored_pair * (first == second)
            if pair > best:
                best, end = pair, END_KEEPING[first, second]
    return best, end


@kernel
def _artists(state: State, cards: Cards, w: Weights, backdrop: Backdrop, wanted: int) -> float:
    worth = 0.0
    for slot in range(ARTIST_SLOTS):
        artist = state.artists[slot]
        if artist.bidder == state.current or slot == state.pending:
            card = cards.artists[artist.card]
            worth += w.bid[card.effect] + w.bid_late * backdrop.late
            worth += w.bid_wanted * (card.effect == GAINS and has(wanted, card.amount))
            # An effect in progress counts as a bid that nobody can displace.
            value = 7 if slot == state.pending else artist.value
            worth += w.bid_value * value + w.bid_ready * artist.ready
        elif artist.bidder != NONE:
            worth += w.rival_bid
    return worth


@kernel
def _holdings(state: State, w: Weights, backdrop: Backdrop) -> float:
    player, late = state.seats[state.current], backdrop.late
    in_museum = w.museum + w.museum_late * late + w.museum_lead * backdrop.lead
    worth = player.points + player.museum_dice * (in_museum - MUSEUM_POINTS)
    worth += player.sculptures * (w.card + w.card_lead * backdrop.lead)
    if player.sculptures == SCULPTURES_TO_END - 1:
        worth += w.card_trap * min(max(backdrop.best_rival - player.points - 2, 0), 4)
    dice = player.bonus_dice
    worth += dice * (w.bonus + w.bonus_late * late + w.bonus_glut * (dice - 1))
    worth += w.bonus_face * (total(player.showing) - dice)
    for die in range(dice):
        worth += w.bonus_fits * (player.bonus[die] & state.museum.faces != 0)
    for seat in range(state.players):
        rival, missing = state.seats[seat], state.museum.missing
        can_finish = missing <= rival.bonus_dice and faces_in(rival.showing) & state.museum.faces
        if seat != state.current and can_finish:
            worth += w.museum_gift * (rival.points + MUSEUM_POINTS * missing >= player.points)
    for slot in range(SCULPTURE_SLOTS):
        worth += w.deny * backdrop.prize[slot] * (state.sculptures[slot] == NONE)
    supply = player.supply + total(state.salvage) + max(total(state.tray) - 2, 0)
    return worth + w.no_supply * max(2 - supply, 0)


@kernel
def score(state: State, cards: Cards, w: Weights, backdrop: Backdrop) -> tuple[float, int]:
    """The mover's score, and the `end` that it assumes."""
    if state.over:
        lead = state.seats[state.current].points - backdrop.best_rival
        return WIN * (share_of_win(state, state.current) * state.players - 1) + lead, NONE
    projects, wanted = _projects(state, cards, w, backdrop)
    kept, end = _keep(state, w, wanted)
    worth = projects + kept + _holdings(state, w, backdrop)
    worth += _artists(state, cards, w, backdrop, wanted)
    return worth + roll_is_due(state) * 2 * w.stored, end


@small_kernel
def promise(state: State, w: Weights) -> float:
    """What a position's unspent dice may yet add to its score."""
    loose = max(total(state.tray) - 2, 0) + (state.lifted > 0)
    return w.loose_die * loose + w.salvage * min(total(state.salvage), 3)
