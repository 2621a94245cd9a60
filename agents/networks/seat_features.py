"""What the value network reads of each seat, in a position where a turn is about to begin."""

from dataclasses import replace

import numpy as np

from cubist_env.engine import (
    ARTIST_SLOTS,
    MUSEUM_POINTS,
    NONE,
    PROJECT,
    ROOMS,
    SCULPTURE_SLOTS,
    SCULPTURES_TO_END,
    Array,
    Cards,
    Field,
    Fields,
    State,
    artists_afforded,
    clear,
    count,
    dead_dice,
    faces_in,
    held_dice,
    kernel,
    lead_of,
    museum_fits,
    rank_projects,
    seat_after,
    small_kernel,
    total,
    view,
)

SEAT = Fields(
    Field("wait", (4,), 1, "1 at the number of turns before the seat's own"),
    Field("rivals", (3,), 1, "1 at the number of opponents, less one"),
    Field("rules", (2,), 1, "whether any neighbour suits, and whether mirror images count"),
    Field("points", (), 100, "up to 100"),
    Field("lead", (), 40, "over the best opponent, within 40", -40),
    Field("wins_tie", (), 1, "whether the seat has more museum dice than any opponent"),
    Field("sculptures", (4,), 1, "whether it has at least 1, 2, 3 and 4 cards"),
    Field("rival_sculptures", (4,), 1, "the same for the opponent with most"),
    Field("museum_missing", (), 12, "the dice that would finish the museum, up to 12"),
    Field("museum_near", (3,), 1, "whether that is at most 1, 2 and 3"),
    Field("museum_faces", (), 6, "the values that could go in the museum"),
    Field("museum_fits", (), 8, "the seat's bonus dice that could"),
    Field("museum_ending", (), 4, "its lead, within 4, if it might finish the museum at once", -4),
    Field("bonus_dice", (), 8, "the number"),
    Field("bonus_any", (2,), 1, "whether there is at least one, and at least two"),
    Field("bonus_faces", (), 48, "their faces, summed"),
    Field("bonus_values", (), 6, "the values that any of them can show"),
    Field("held", (), 7, "the dice stored"),
    Field("held_faces", (), 6, "their different values"),
    Field("held_middle", (), 14, "their steps from 1 or 6, whichever is nearer, summed"),
    Field("supply_short", (), 5, "how far the supply is below 5"),
    Field("bids", (6,), 4, "by effect: the artists that hold the seat's dice"),
    Field("bid_risk", (), 24, "the values that could outbid them, summed"),
    Field("rival_bids", (), 4, "the artists that hold opponents' dice"),
    Field("can_bid", (), 4, "the artists that the dice stored could pay for"),
    Field("free_artists", (6,), 4, "by effect: the artists with no bid"),
    Field("undrawn", (2,), 4, "the sculpture slots, and the artist slots, that await a card"),
    Field("display_points", (), 100, "the points on display, up to 100"),
    Field("display_dice", (), 36, "the dice that those cards take"),
    Field("display_bonus", (), 6, "their bonus dice"),
    Field("dead_dice", (), 20, "the dice in workrooms that fit no card"),
    Field("room_dice", (2,), 20, "the dice in the first project's workroom, and in the other"),
    Field("room_columns", (2,), 16, "their columns"),
    Field("room_middle", (2,), 1, "whether they stand on a 3 or a 4"),
    Field("room_fits", (2,), 3, "the cards that they fit"),
    Field("fifth_lead", (4,), 6, "by project: the lead, within 6, if it ended the game", -6),
    *(
        replace(field, name=f"{rank}_{field.name}", meaning=f"as in move features: {rank} project")
        for rank in ("first", "second", "third", "fourth")
        for field in PROJECT.fields
    ),
)
_SEAT, _PROJECT = SEAT.record, PROJECT.record
_ROW = np.dtype(
    [("plain", "i1", SEAT.size - 4 * PROJECT.size), ("projects", "i1", (4, PROJECT.size))]
)


@small_kernel
def _within(number: int, bound: int) -> int:
    return min(max(number, -bound), bound)


@kernel
def _describe_race(state: State, seat: int, row: Array) -> None:
    player, lead = state.seats[seat], lead_of(state, seat)
    row.wait[seat_after(state, seat, state.players - state.current)] = 1
    row.rivals[state.players - 2] = 1
    row.points, row.lead, row.wins_tie = min(player.points, 100), _within(lead, 40), True
    most = 0
    for other in range(state.players):
        if other != seat:
            most = max(most, state.seats[other].sculptures)
            row.wins_tie &= player.museum_dice > state.seats[other].museum_dice
    for index in range(4):
        row.sculptures[index], row.rival_sculptures[index] = player.sculptures > index, most > index
    missing = state.museum.missing
    row.museum_missing, row.museum_faces = min(missing, 12), count(state.museum.faces)
    for index in range(3):
        row.museum_near[index] = missing <= index + 1
    row.museum_fits = museum_fits(state, seat)
    if row.museum_fits and missing <= player.bonus_dice:
        row.museum_ending = _within(lead + MUSEUM_POINTS * missing, 4)


@kernel
def _describe_dice(state: State, seat: int, row: Array) -> None:
    player = state.seats[seat]
    row.bonus_dice, row.bonus_faces = player.bonus_dice, total(player.showing)
    row.bonus_any[0], row.bonus_any[1] = player.bonus_dice > 0, player.bonus_dice > 1
    row.bonus_values = count(faces_in(player.showing))
    _, row.held, row.held_faces, row.held_middle = held_dice(state, seat)
    row.supply_short, row.dead_dice = max(5 - player.supply, 0), dead_dice(state, seat)


@kernel
def _describe_cards(state: State, cards: Cards, seat: int, row: Array) -> None:
    row.rules[0], row.rules[1] = cards.any_neighbour, cards.mirrors
    row.can_bid = artists_afforded(state, cards, seat, held_dice(state, seat)[0])
    for slot in range(ARTIST_SLOTS):
        artist = state.artists[slot]
        if artist.card == NONE:
            row.undrawn[1] += 1
        elif artist.bidder == NONE:
            row.free_artists[cards.artists[artist.card].effect] += 1
        elif artist.bidder == seat:
            row.bids[cards.artists[artist.card].effect] += 1
            row.bid_risk += 7 - artist.value
        else:
            row.rival_bids += 1
    for slot in range(SCULPTURE_SLOTS):
        if state.sculptures[slot] == NONE:
            row.undrawn[0] += 1
        else:
            card = cards.sculptures[state.sculptures[slot]]
            row.display_points = min(row.display_points + card.points, 100)
            row.display_dice += card.dice
            row.display_bonus += card.bonus_dice


@kernel
def describe_seat(state: State, cards: Cards, outlook: Array, seat: int, features: Array) -> None:
    """`outlook` holds every seat's projects."""
    row, projects = view(features, _SEAT), view(features, _ROW).projects
    clear(row)
    _describe_race(state, seat, row)
    _describe_dice(state, seat, row)
    _describe_cards(state, cards, seat, row)
    main = rank_projects(state, outlook, seat, projects)
    for rank in range(ROOMS):
        room = state.seats[seat].rooms[main ^ rank]
        row.room_dice[rank], row.room_columns[rank] = room.dice, count(room.layers[0])
        row.room_middle[rank] = room.bottoms[3] | room.bottoms[4] != 0
        for slot in range(SCULPTURE_SLOTS):
            row.room_fits[rank] += room.missing[slot] != NONE
    for rank in range(4 if state.seats[seat].sculptures == SCULPTURES_TO_END - 1 else 0):
        project = view(projects[rank], _PROJECT)
        if project.promise:
            row.fifth_lead[rank] = _within(row.lead + project.points, 6)
