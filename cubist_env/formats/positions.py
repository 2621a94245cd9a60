"""Positions: the JSON form of all that is on the table.

Any is read that is well formed, within bounds and sound, whether or not play could reach it.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..checks import quote
from ..kernels.structs import Bytes, Codes, Ints
from ..rules.hand import face_list
from ..rules.invariants import BREACHES, check_invariants, work_out_the_rest
from ..rules.options import ALWAYS_WRITTEN, OPTIONS, Rules
from ..rules.shapes import HEIGHT, SQUARES, cell_at, place_of
from ..rules.state import (
    ARTIST_SLOTS,
    DICE,
    MAX_BONUS,
    MAX_CARDS,
    NONE,
    SCULPTURE_SLOTS,
    SEATS,
    STATE,
)
from .decks import SHIPPED, Deck
from .files import Node
from .packing import Variants, as_set, members_of, variants_of

FORMAT = "cubist-position/1"
MAX_POSITION_BYTES = 1_000_000
MAX_TURN = 2_000_000
MAX_CARD_POINTS = 250

Position = dict[str, Any]

_KEYS = "format deck rules turn current rolled over tray salvage pending"
_TABLE = "players museum sculptures artists"
_CELLS = [f"{square % 4},{square // 4}" for square in range(SQUARES)]


def write_position(states: Bytes, deck: Deck, rules: Rules) -> Position:
    state = states.view(STATE)[0, 0]
    players = state["seats"][: state["players"]]
    shown = state["sculptures"].tolist()
    return {
        "format": FORMAT,
        "deck": deck.label,
        "rules": rules.to_dict(),
        "turn": int(state["turn"]),
        "current": int(state["current"]),
        "rolled": bool(state["rolled"]),
        "over": bool(state["over"]),
        "tray": _listed(state["tray"]),
        "salvage": _listed(state["salvage"]),
        "pending": _pending(state),
        "players": [_player(player, deck) for player in players],
        "museum": _museum(state["museum"], players["museum_levels"].tolist(), deck),
        "sculptures": {
            "display": [None if card == NONE else deck.sculptures[card].id for card in shown],
            "deck": _ids(deck.sculptures, state["sculpture_pile"]),
        },
        "artists": {
            "display": [_artist(deck, *slot) for slot in state["artists"].tolist()],
            "deck": _ids(deck.artists, state["artist_pile"]),
            "discard": _ids(deck.artists, state["artist_discard"]),
        },
    }


def _listed(counts: Codes) -> list[int]:
    return [value for value, dice in enumerate(counts.tolist()) if dice for _ in range(dice)]


def _ids(cards: Sequence[Any], pile: int) -> list[str]:
    return [cards[number].id for number in members_of(pile)]


def _pending(state: Any) -> dict[str, Any] | None:
    if state["pending"] == NONE:
        return None
    pending: dict[str, Any] = {"slot": int(state["pending"])}
    if state["lifted"]:
        x, y = place_of(int(state["lifted_cell"]))
        pending.update(value=int(state["lifted"]), room="AB"[state["lifted_room"]], cell=f"{x},{y}")
    return pending


def _player(player: Any, deck: Deck) -> dict[str, Any]:
    return {
        "storeroom": _listed(player["storeroom"]),
        "workrooms": dict(zip("AB", map(_workroom, player["rooms"]["columns"]), strict=True)),
        "bonus": [face_list(faces) for faces in player["bonus"].tolist() if faces],
        "sculptures": _ids(deck.sculptures, player["won"]),
    }


def _workroom(packed: Codes) -> dict[str, list[int]]:
    columns = enumerate(packed.tolist())
    return {_CELLS[at]: [*dice.to_bytes(4, "little").rstrip(b"\0")] for at, dice in columns if dice}


def _museum(museum: Any, levels: list[list[int]], deck: Deck) -> dict[str, Any]:
    def owner(square: int, level: int) -> int | None:
        return next((seat for seat, own in enumerate(levels) if own[square] >> level & 1), None)

    columns = {
        _CELLS[square]: {
            "value": int(museum["values"][square]),
            "owners": [owner(square, level) for level in range(height)],
        }
        for square, height in enumerate(museum["heights"].tolist())
        if height
    }
    return {"card": deck.museums[museum["card"]].id, "columns": columns}


def _artist(deck: Deck, card: int, bidder: int, value: int, ready: int) -> dict[str, Any]:
    bid = None if bidder == NONE else {"player": bidder, "value": value, "ready": bool(ready)}
    return {"card": deck.artists[card].id, "bid": bid}


def read_position(root: Node, deck: Deck | None) -> tuple[Bytes, Variants]:
    root.check_format(FORMAT)
    given = root.fields(*_KEYS.split(), *_TABLE.split())
    deck, rules = _deck(given["deck"], deck), _rules(given["rules"])
    variants = variants_of((deck, rules))
    players = given["players"].items(2, SEATS)
    try:
        deck.check_players(len(players))
    except ValueError as error:
        given["players"].refuse(str(error))

    states = np.zeros((1, STATE.itemsize), np.uint8)
    state = states.view(STATE)[0, 0]
    state["players"], state["turn"] = len(players), given["turn"].number(0, MAX_TURN)
    state["current"] = given["current"].number(0, len(players) - 1)
    state["rolled"], state["over"] = given["rolled"].flag(), given["over"].flag()
    state["tray"], state["salvage"] = _dice(given["tray"], DICE), _dice(given["salvage"], DICE)
    for node, player in zip(players, state["seats"], strict=False):
        _read_player(node, player, deck, rules)
    _read_museum(given["museum"], state, deck)
    _read_sculptures(given["sculptures"], state, deck, rules)
    _read_artists(given["artists"], state, deck)
    _read_pending(given["pending"], state, deck)

    work_out_the_rest(states, variants.cards)
    breach, detail = check_invariants(states, variants.cards)
    if breach:
        root.refuse(BREACHES[breach].format(detail=detail))
    for node, player in zip(players, state["seats"], strict=False):
        if player["points"] > (most := most_points(rules)):
            node.refuse(f"a player has at most {most} points, not {player['points']}")
    return states, variants


def most_points(rules: Rules) -> int:
    return MAX_CARD_POINTS + MAX_BONUS * rules.museum_points


def _rules(node: Node) -> Rules:
    options = {}
    for name, given in node.fields(*ALWAYS_WRITTEN, optional=OPTIONS).items():
        value = given.word() if isinstance(given.value, str) else given.value
        options[name] = OPTIONS[name].checked(given.name, value)
    return Rules(**options)


def _deck(label: Node, deck: Deck | None) -> Deck:
    if deck is None and label.word() in SHIPPED:
        return Deck.load(f"builtin:{label.word()}")
    if deck is None:
        label.refuse(f"the position is of the deck {quote(label.value)}, which must be given too")
    if label.word() != deck.label.lower():
        label.refuse(f"the position is of the deck {quote(label.value)}, not {quote(deck.label)}")
    return deck


def _values(node: Node, least: int, most: int) -> list[int]:
    return [die.number(1, 6) for die in node.items(least, most)]


def _dice(node: Node, most: int) -> Ints:
    return np.bincount(np.array(_values(node, 0, most), int), minlength=8)


def _card(node: Node, cards: Sequence[Any]) -> int:
    return node.choice((card.id for card in cards), "such a card in this deck")


def _pile(node: Node, cards: Sequence[Any], most: int = MAX_CARDS) -> int:
    numbers: list[int] = []
    for item in node.items(0, most):
        numbers.append(_card(item, cards))
        if numbers[-1] in numbers[:-1]:
            item.refuse(f"{quote(item.value)} is listed twice")
    return as_set(numbers)


def _place(text: str, node: Node, least: int) -> tuple[int, int]:
    match = re.fullmatch(r"(-1|[0-3])\s*,\s*(-1|[0-3])", text)
    if not match or min(int(match[1]), int(match[2])) < least:
        node.refuse(f"a cell is X,Y with each from {least} to 3, not {quote(text)}")
    return int(match[1]), int(match[2])


def _read_player(node: Node, player: Any, deck: Deck, rules: Rules) -> None:
    given = node.fields("storeroom", "workrooms", "bonus", "sculptures")
    player["storeroom"] = _dice(given["storeroom"], 2)
    player["won"] = _pile(given["sculptures"], deck.sculptures, rules.sculptures_to_end)
    for index, die in enumerate(given["bonus"].items(0, MAX_BONUS)):
        player["bonus"][index] = faces = as_set(_values(die, 1, 6))
        if faces.bit_count() < len(die.value):
            die.refuse("a bonus die lists each face once")
    rooms = given["workrooms"].fields("a", "b")
    for name, room in zip("ab", player["rooms"], strict=True):
        _read_workroom(rooms[name], room)


def _read_workroom(node: Node, room: Any) -> None:
    count = 0
    for key, column in node.entries(SQUARES).items():
        (x, y), dice = _place(key, node, 0), _values(column, 1, HEIGHT)
        room["columns"][4 * y + x], count = int.from_bytes(dice, "little"), count + len(dice)
    if count > DICE:
        node.refuse(f"a workroom holds at most {DICE} dice, not {count}")


def _read_museum(node: Node, state: Any, deck: Deck) -> None:
    given, museum = node.fields("card", "columns"), state["museum"]
    museum["card"] = _card(given["card"], deck.museums)
    card = deck.museums[museum["card"]]
    plan = {(x, y): high for y, row in enumerate(card.plan) for x, high in enumerate(row)}
    has_cornerstone = False
    for key, column in given["columns"].entries(SQUARES).items():
        (x, y), parts = _place(key, given["columns"], 0), column.fields("value", "owners")
        owners, square = parts["owners"].items(1, HEIGHT), 4 * y + x
        if len(owners) > plan.get((x, y), 0):
            column.refuse(f"the plan has room for {plan.get((x, y), 0)} dice here")
        museum["values"][square] = parts["value"].number(1, 6)
        museum["heights"][square] = len(owners)
        for level, owner in enumerate(owners):
            if owner.value is None and ((x, y), level) == (card.cornerstone, 0):
                has_cornerstone = True
                continue
            player = state["seats"][owner.number(0, int(state["players"]) - 1)]
            player["museum_levels"][square] |= 1 << level
    if not has_cornerstone:
        cell = "{},{}".format(*card.cornerstone)
        given["columns"].refuse(f"the lowest die at {cell} is the cornerstone, whose owner is null")


def _read_sculptures(node: Node, state: Any, deck: Deck, rules: Rules) -> None:
    given = node.fields("display", "deck")
    state["sculpture_pile"] = _pile(given["deck"], deck.sculptures)
    may_be_empty = rules.sculptures_to_end in map(len, map(members_of, state["seats"]["won"]))
    for slot, card in enumerate(given["display"].items(SCULPTURE_SLOTS, SCULPTURE_SLOTS)):
        if card.value is None and not may_be_empty:
            card.refuse("only the slot of the sculpture that ends the game is empty")
        state["sculptures"][slot] = NONE if card.value is None else _card(card, deck.sculptures)


def _read_artists(node: Node, state: Any, deck: Deck) -> None:
    given = node.fields("display", "deck", "discard")
    state["artist_pile"] = _pile(given["deck"], deck.artists)
    state["artist_discard"] = _pile(given["discard"], deck.artists)
    for slot, item in enumerate(given["display"].items(ARTIST_SLOTS, ARTIST_SLOTS)):
        parts, bid = item.fields("card", "bid"), (NONE, 0, False)
        if parts["bid"].value is not None:
            dice = parts["bid"].fields("player", "value", "ready")
            bidder = dice["player"].number(0, int(state["players"]) - 1)
            bid = bidder, dice["value"].number(1, 6), dice["ready"].flag()
        state["artists"][slot] = _card(parts["card"], deck.artists), *bid


def _read_pending(node: Node, state: Any, deck: Deck) -> None:
    state["pending"] = NONE
    if node.value is None:
        return
    given = node.fields("slot", optional=("value", "room", "cell"))
    state["pending"] = given["slot"].number(0, ARTIST_SLOTS - 1)
    artist = state["artists"][state["pending"]]
    if artist["bidder"] != NONE:
        node.refuse("a pending artist has no bid on it")
    if len(given) > 1:
        given = node.fields("slot", "value", "room", "cell")
        if deck.artists[artist["card"]].effect != "move":
            node.refuse("only an artist whose effect is 'move' lifts a die")
        state["lifted"] = given["value"].number(1, 6)
        state["lifted_room"] = given["room"].choice("AB", "'A' or 'B'")
        state["lifted_cell"] = cell_at(*_place(given["cell"].word(), given["cell"], -1))
