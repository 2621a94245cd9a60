"""What the engine makes of a position: scores, supplies and winners.

The position reader takes several times as long, and refuses a position that is not sound, which
can still be drawn. So the engine is handed only what it counts: how many dice lie where, whatever
their values, and the cards.
"""

from typing import NamedTuple

import numpy as np

from ..checks import whole_number
from ..formats.decks import Deck
from ..formats.packing import as_set, variants_of
from ..formats.positions import Position
from ..packed import ONLY_ROW, Packed
from ..rules.invariants import work_out_the_rest
from ..rules.options import Rules
from ..rules.shapes import cell_at
from ..rules.state import NONE, SEATS, STATE


class Tally(NamedTuple):
    score: int
    supply: int
    museum_dice: int
    leads: bool  # it would have a share of the win, if that were decided now
    matches: bool  # a workroom has the shape of a card on display


def tally(position: Position, deck: Deck, rules: Rules) -> list[Tally]:
    """One for each seat."""
    players = whole_number("the number of players", len(position["players"]), 2, SEATS)
    table = Packed(np.zeros((1, STATE.itemsize), np.uint8), variants_of((deck, rules)), players)
    state, seats = table.fields[0], table.fields["seats"][0, :players]
    state["players"], state["current"] = players, position["current"]
    state["tray"][1], state["salvage"][1] = len(position["tray"]), len(position["salvage"])
    state["lifted"] = (position["pending"] or {}).get("value", 0)

    artists = {card.id: number for number, card in enumerate(deck.artists)}
    for slot, shown in enumerate(position["artists"]["display"]):
        bidder = shown["bid"]["player"] if shown["bid"] else NONE
        state["artists"][slot] = artists[shown["card"]], bidder, 0, 0

    sculptures = {card.id: number for number, card in enumerate(deck.sculptures)}
    state["sculptures"] = [sculptures.get(card, NONE) for card in position["sculptures"]["display"]]
    layers, levels = seats["rooms"]["layers"], seats["museum_levels"]
    for seat, player in enumerate(position["players"]):
        seats["won"][seat] = as_set(sculptures[card] for card in player["sculptures"])
        seats["storeroom"][seat, 1] = len(player["storeroom"])
        seats["bonus_dice"][seat] = len(player["bonus"])
        for room, columns in enumerate(player["workrooms"].values()):
            for cell, dice in columns.items():
                layers[seat, room, : len(dice)] |= 1 << cell_at(*map(int, cell.split(",")))
                seats["rooms"]["dice"][seat, room] += len(dice)
    for square, column in enumerate(position["museum"]["columns"].values()):
        for level, owner in enumerate(column["owners"]):
            if owner is not None:
                levels[owner, square] |= 1 << level
                seats["museum_dice"][owner] += 1

    work_out_the_rest(table.states, table.variants.cards)
    counts = (seats[name].tolist() for name in ("points", "supply", "museum_dice"))
    leads, matches = table.shares(ONLY_ROW)[0] > 0, (seats["rooms"]["missing"] == 0).any((1, 2))
    return list(map(Tally, *counts, leads.tolist(), matches.tolist()))
