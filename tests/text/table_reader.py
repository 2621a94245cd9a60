"""Reads a prompt back into a position, from its words alone."""

import re

from cubist_env import Game

CELL = r"(\d+,\d+) = "


def numbers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def ids(text):
    return [] if text == "none" else text.split(", ")


def player(text):
    rooms = dict(re.findall(r"Workroom (.): (.*)", text))
    line = r"Bonus dice: (.*)\. Stored: (.*)\. Supply: .* Cards: (.*)"
    bonus, stored, cards = re.search(line, text).groups()
    return {
        "storeroom": numbers(stored),
        "workrooms": {
            name: {cell: numbers(dice) for cell, dice in re.findall(CELL + r"([\d ]+)", room)}
            for name, room in rooms.items()
        },
        "bonus": [numbers(die) for die in re.findall(r"\[(.*?)]", bonus)],
        "sculptures": ids(cards),
    }


def artist(line):
    bid = re.search(r"; seat (\d) bid (\d)s, (.*)", line)
    bid = bid and {"player": int(bid[1]), "value": int(bid[2]), "ready": bid[3] == "ready"}
    return {"card": line.split(",")[0], "bid": bid}


def pending(text):
    if not (slot := re.search(r"The artist in slot (\d) must be finished", text)):
        return None
    lifted = re.search(r"A (\d) is lifted from (.) (\S+)\.", text)
    die = {"value": int(lifted[1]), "room": lifted[2], "cell": lifted[3]} if lifted else {}
    return {"slot": int(slot[1]), **die}


def read_table(rules, table, like):
    """`like` is any game with the same deck and rules. The piles have the cards not seen."""
    own, cards, museum, *rivals = table.split("\n\n")
    seats = {int(text.split()[1]): player(text) for text in rivals}
    seats[numbers(own)[0]] = player(own)
    stage, turn, mover = re.search(r"The game (.*), at turn (\d+) with seat (\d)", own).groups()
    tray, salvage = map(numbers, re.search(r"Tray: (.*)\. Salvage: (.*)\.", own).groups())
    shown, hired = (re.findall(r"(?m)^\d: (.*)", part) for part in cards.split("\nArtists\n"))
    shown = [None if line == "none" else line.split(",")[0] for line in shown]
    hired, discard = [*map(artist, hired)], ids(cards.split("Discarded: ")[1])
    seen = {*shown, *discard, *(each["card"] for each in hired)}
    seen |= {card for seat in seats.values() for card in seat["sculptures"]}
    sculptures, artists = (
        sorted(set(re.findall(rf"(?m)^(\S+), {word} ", rules)) - seen)
        for word in ("heights", "cost")
    )
    columns = {
        cell: {"value": int(value), "owners": [(numbers(o) or [None])[0] for o in ids(owners)]}
        for cell, value, owners in re.findall(CELL + r"(\d): (.*)", museum)
    }
    position = {key: like.to_dict()[key] for key in ("format", "deck", "rules")} | {
        "turn": int(turn),
        "current": int(mover),
        "rolled": stage != "awaits a roll",
        "over": stage == "is over",
        "tray": tray,
        "salvage": salvage,
        "pending": pending(own),
        "players": [seats[seat] for seat in sorted(seats)],
        "museum": {"card": re.search(r"Museum: (.*?),", museum)[1], "columns": columns},
        "sculptures": {"display": shown, "deck": sculptures},
        "artists": {"display": hired, "deck": artists, "discard": discard},
    }
    return Game.from_dict(position, deck=like.deck)
