"""The legal moves as things to point at, a die to pick and then a target, and why others fail.

A pick is `tray:I`, `salvage:I`, `lifted:0`, `bonus:I:V` or the column `A:X,Y`. A target is a
cell (`A:X,Y`, `museum:X,Y`), a card (`artist:K`, `sculpture:K`), a rival's die (`stored:SEAT:V`),
`abandon:R`, `end`, or `prompt` for a button under the prompt.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cubist_env import Game, IllegalMove, Move
from cubist_env.packed import packed
from cubist_env.render.table import Seat, Table
from cubist_env.rules.faults import REASONS, judge_move

from ..words import Events, events_of, in_words, table_of, warning

_FULL = "that column is already as high as the museum's plan"
_NO_COLUMN = "there is no die in that place"

# The engine's reasons that speak of notation, slots or cells, or that need more on the page.
REWORDED = {
    "the artist in slot {detail} must be finished first, with a '{finish}' move": (
        "first finish with {prompt}"
    ),
    "'{kind}' only finishes an artist's effect, and none is pending": "only an artist can do that",
    "you must recover dice until your supply has two to roll": (
        "you have not rolled yet: get dice back until your supply has enough, for example by "
        "abandoning a workroom"
    ),
    "a workroom has a card's shape, and must be completed at once": (
        "first claim the card whose shape your workroom has"
    ),
    "the first die in a workroom goes at 0,0": "an empty workroom has only one place",
    "a die must stand edge to edge with a column, and {cell} touches none": (
        "a die must stand edge to edge with another, and that place touches none"
    ),
    "a {value} cannot stand beside a {detail}": (
        "a {value} cannot stand beside a {detail}: it must be one more or one less than the "
        "bottom die"
    ),
    "the museum's plan has no room for another die at {cell}": _FULL,
    "with a {value} at {cell} the museum could never be finished": (
        "with a {value} there, the museum could never be finished"
    ),
    "workroom {room} does not have the shape of the card in slot {other}": (
        "neither workroom has this card's shape"
    ),
    "you cannot outbid your own dice": (
        "you cannot outbid your own dice, and an artist cannot be used in the turn of the bid"
    ),
    "you have no dice on the artist in slot {other}": (
        "you have no dice on this artist: pick a die first, to bid"
    ),
    "an artist cannot be used in the turn of the bid": (
        "an artist cannot be used in the turn of the bid: it is ready in your next turn"
    ),
    "you have no bonus die number {other}": "you have no such bonus die",
    "workroom {room} has no die at {cell}": _NO_COLUMN,
    "nobody else sits {other} seats after you": "nobody sits there",
}


@dataclass(frozen=True)
class Choice:
    pick: str | None
    target: str
    label: str
    moves: tuple[str, ...]
    dice: tuple[int, ...]  # what a button shows in place of its label
    value: int | None
    room: str | None
    note: str  # said while the die is in hand
    warning: str  # if there is one, the page asks before it moves


def choices(game: Game, table: Table, before_use: Game | None = None) -> list[Choice]:
    """At least one way to make each legal move.

    No die can be fixed while an artist is pending. Given the game `before_use` of that artist, a
    choice may still begin with a `fix`, which is to be made there.
    """
    legal = game.legal_moves()
    return [choice for move in legal for choice in choices_for(move, game, table, before_use)]


def choices_for(
    move: Move, game: Game, table: Table, before_use: Game | None = None
) -> Iterator[Choice]:
    """The ways to make one legal move."""
    seat = table.seats[game.current_player]
    kind, *rest = str(move).split()
    dice = tuple(map(int, rest)) if kind in ("end", "gain") else ()
    label = in_words(move, table)
    for pick in _picks(move, seat):
        moves: tuple[str, ...] = (str(move),)
        note = ""
        is_bonus = bool(pick and pick.startswith("bonus:"))
        if pick and is_bonus and kind != "fix":
            index = int(pick.split(":")[1])
            fix, spent = f"fix {index} {move.value}", events_of(game, move).spent
            # A die with one face is the least useful, so it may always stand in for the one picked.
            if spent and len(spent[-1]) > 1 and seat.bonus[index] not in spent:
                if (before_use or game).why_not(fix):
                    continue
                moves = (fix, *moves)
            elif seat.bonus[index] not in spent:
                note = f"Another {move.value} of yours is used first, so you keep this bonus die."
        events = events_of(game, *moves) if kind in ("bid", "use") else Events()
        asks = warning(move, table, events, is_bonus)
        for target in _targets(move, table, seat):
            yield Choice(pick, target, label, moves, dice, move.value, move.room, note, asks)


def _picks(move: Move, seat: Seat) -> Iterator[str | None]:
    def held(*places: str) -> Iterator[str]:
        for place in places:
            for index, die in enumerate(getattr(seat, place)):
                if place == "bonus" and move.value in die:
                    yield f"bonus:{index}:{move.value}"
                elif die == move.value:
                    yield f"{place}:{index}"

    match str(move).split():
        case ["build", *_]:
            yield from held("lifted") if seat.lifted else held("tray", "bonus")
        case ["bid", *_]:
            yield from held("salvage", "tray", "bonus")
        case ["museum", *_] | ["adjust", "bonus", *_]:
            yield from held("bonus")
        case ["adjust", room, cell, _]:
            yield f"{room}:{cell}"
        case ["fix", index, value]:
            yield f"bonus:{index}:{value}"
        case _:
            yield None


def _targets(move: Move, table: Table, seat: Seat) -> list[str]:
    match str(move).split():
        case ["build", _, room, cell] | ["remove" | "lift", room, cell]:
            return [f"{room}:{cell}"]
        case ["museum", _, cell]:
            return [f"museum:{cell}"]
        case ["bid", _, slot] | ["use", slot]:
            return [f"artist:{slot}"]
        case ["complete", _, slot]:
            return [f"sculpture:{slot}"]
        case ["abandon", room]:
            return [f"abandon:{room}"]
        case ["copy", value, seats]:
            return ["prompt", f"stored:{(seat.number + int(seats)) % len(table.seats)}:{value}"]
        case ["end", *_]:
            return ["end"]
    return ["prompt"]


def why_nothing(game: Game, value: int | None, target: str, pick: str = "") -> str:
    """Why the die in hand, or the bare hand, can do nothing at a target.

    A die or a rival's `seat:N` can be a target too, and so can `A`, `B` or `museum` with no cell,
    for a part of that card where no place is drawn.
    """
    table = table_of(game)
    place, _, at = target.partition(":")
    held = pick.partition(":")[0]
    if game.is_over or target == "end":
        return reason(game, "end")
    if place == "seat":
        return "that is a rival's: you build and change only your own dice"
    if place == "stored":
        seat, _, die = at.partition(":")
        after = (int(seat) - game.current_player) % game.players if seat.isdecimal() else seat
        return reason(game, f"copy {die} +{after}")
    if effect := next((artist.effect for artist in table.artists if artist.pending), None):
        return _while_pending(game, table, effect, place, at) if at else reason(game, "end")
    if place == "sculpture":
        return _mirrored(game, at) or reason(game, f"complete A {at}")
    if table.prompt and game.to_dict()["rolled"]:
        return reason(game, "end")
    if place == "artist":
        return reason(game, f"bid {value} {at}" if value else f"use {at}")
    if place == "museum" and _is_full(table, at):
        return _FULL
    if held == "salvage":
        return "salvage pays for a bid, and for nothing else"
    if place == "museum" and held == "tray":
        return "only bonus dice go in the museum, and that one is from your tray"
    if not value:
        if table.prompt:
            return reason(game, "end")
        return (
            "only bonus dice go in the museum: pick one first"
            if place == "museum"
            else "pick a die first"
        )
    if not at:
        return "that is beside the drawing: choose a place in it"
    return reason(
        game, f"museum {value} {at}" if place == "museum" else f"build {value} {place} {at}"
    )


def reason(game: Game, notation: str) -> str:
    """The page's sentence for the engine's objection to a move."""
    try:
        move = Move.parse(notation)
    except IllegalMove:
        return "there is no such place"
    source = packed(game)
    number, detail, _ = judge_move(source.states, source.variants.cards, int(move))
    if words := REWORDED.get(REASONS[number]):
        prompt = table_of(game).prompt.removesuffix(".")
        return words.format(value=move.value, detail=detail, prompt=prompt)
    return game.why_not(move) or "that die cannot go there"


def _while_pending(game: Game, table: Table, effect: str, place: str, at: str) -> str:
    lifted = table.seats[game.current_player].lifted
    if place in ("A", "B") and lifted:
        return reason(game, f"build {lifted[0]} {place} {at}")
    if place in ("A", "B") and effect in ("remove", "move", "adjust"):
        verb = "lift" if effect == "move" else effect
        way = " up" if effect == "adjust" else ""
        return _NO_COLUMN if "-" in at else reason(game, f"{verb} {place} {at}{way}")
    if place == "bonus" and effect == "adjust":
        ways = [f"adjust bonus {at.partition(':')[2]} {way}" for way in ("up", "down")]
        if all(map(game.why_not, ways)):
            return reason(game, ways[0])
        return "another bonus die shows that face first, and it is too late to fix this one"
    return reason(game, "end")


def _is_full(table: Table, at: str) -> bool:
    return any(at == "{},{}".format(*c.cell) and not c.unbuilt for c in table.museum.columns)


def _mirrored(game: Game, slot: str) -> str | None:
    position = game.to_dict() | {"rules": replace(game.rules, mirrors=True).to_dict()}
    lenient = Game.from_dict(position, 0, deck=game.deck)
    for room in "AB":
        move = f"complete {room} {slot}"
        if game.why_not(move) and not lenient.why_not(move):
            return f"workroom {room} is this card's mirror image, which does not count in this game"
    return None
