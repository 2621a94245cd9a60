"""A state written as a position, the JSON form of all that is on the table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..kernels.structs import Bytes, Codes
from ..rules.hand import face_list
from ..rules.options import Rules
from ..rules.shapes import place_of
from ..rules.state import NONE, STATE
from .decks import Deck
from .packing import members_of

FORMAT = "cubist-position/1"
Position = dict[str, Any]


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
        "tray": _dice(state["tray"]),
        "salvage": _dice(state["salvage"]),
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


def _dice(counts: Codes) -> list[int]:
    return [value for value, dice in enumerate(counts.tolist()) for _ in range(dice)]


def _ids(cards: Sequence[Any], pile: int) -> list[str]:
    return [cards[number].id for number in members_of(pile)]


def _square(square: int) -> str:
    return f"{square % 4},{square // 4}"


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
        "storeroom": _dice(player["storeroom"]),
        "workrooms": dict(zip("AB", map(_workroom, player["rooms"]["columns"]), strict=True)),
        "bonus": [face_list(faces) for faces in player["bonus"].tolist() if faces],
        "sculptures": _ids(deck.sculptures, player["won"]),
    }


def _workroom(packed: Codes) -> dict[str, list[int]]:
    columns = enumerate(packed.view(np.int8).reshape(-1, 4).tolist())
    return {_square(square): list(filter(None, dice)) for square, dice in columns if dice[0]}


def _museum(museum: Any, levels: list[list[int]], deck: Deck) -> dict[str, Any]:
    def owner(square: int, level: int) -> int | None:
        return next((seat for seat, own in enumerate(levels) if own[square] >> level & 1), None)

    columns = {
        _square(square): {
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
