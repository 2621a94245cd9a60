"""What a move did besides the obvious, read from the positions before and after it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from cubist_env import Deck, Game, Move
from cubist_env.formats.positions import Position
from cubist_env.render.table import Faces


@dataclass(frozen=True)
class Events:
    spent: tuple[Faces, ...] = ()  # the bonus dice that paid for it
    outbid: bool = False
    swept: bool = False
    lost: bool = False  # the artist that was used could do nothing
    given: int | None = None  # the die that the artist gave at once

    @property
    def notable(self) -> bool:
        return self.outbid or self.swept or self.lost or bool(self.given)


def events_between(move: Move, before: Position, after: Position, deck: Deck) -> Events:
    held, left = (
        Counter(map(tuple, each["players"][before["current"]]["bonus"])) for each in (before, after)
    )
    spent = tuple((held - left).elements())
    if move.kind == "bid":
        outbid, stands = (
            bool(each["artists"]["display"][move.slot]["bid"]) for each in (before, after)
        )
        return Events(spent, outbid=outbid, swept=not stands)
    if move.kind == "use" and not after["pending"]:
        used = before["artists"]["display"][move.slot]["card"]
        value = next(card.value for card in deck.artists if card.id == used)
        return Events(lost=not value, given=value or None)
    return Events(spent)


def events_of(game: Game, *moves: Move | str) -> Events:
    """What a legal move would do, with any `fix` that comes before it."""
    before, game = game.to_dict(), game.copy(seed=0)
    for move in moves:
        game.play(move)
    return events_between(Move.parse(moves[-1]), before, game.to_dict(), game.deck)
