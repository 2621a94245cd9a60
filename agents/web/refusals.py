"""Why a click did nothing: the engine's reason, in terms of what the page draws."""

from dataclasses import replace

from cubist_env import Game, IllegalMove, Move
from cubist_env.packed import packed
from cubist_env.render.table import Table
from cubist_env.rules.faults import REASONS, judge_move

from .words import table_of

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


def refusal(game: Game, value: int | None, target: str, pick: str = "") -> str:
    """Why the die in hand, or the bare hand, can do nothing at a target.

    Targets and picks are those of `choices`. A die or a rival's `seat:N` can be a target too, and
    so can `A`, `B` or `museum` with no cell, for a part of that card where no place is drawn.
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
