"""The rules, moves and what came of them in plain words, so that nobody needs the notation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import capwords
from typing import Any

from cubist_env import Deck, Game, Move, Rules
from cubist_env.checks import plural
from cubist_env.formats.decks.cards import SIDE, Cell
from cubist_env.formats.positions import Position
from cubist_env.render.table import COLOUR_NAMES, Columns, Faces, ShownArtist, Table, describe_table
from cubist_env.rules.options import PUBLISHED
from cubist_env.rules.state import DICE

# Why an artist with each effect can have nothing to do.
_IDLE = {
    "choose": "the supply is empty",
    "remove": "there is no die to remove",
    "move": "no die can be moved",
    "adjust": "no die can be changed",
    "copy": "no rival has a stored die",
}


@dataclass(frozen=True)
class Events:
    spent: tuple[Faces, ...] = ()  # the bonus dice that paid for it
    outbid: bool = False
    swept: bool = False
    lost: bool = False  # the artist that was used could do nothing
    given: int | None = None  # the die that the artist gave at once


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


def table_of(game: Game) -> Table:
    return describe_table(game.to_dict(), game.deck, COLOUR_NAMES)


def line_in_words(game: Game, moves: Iterable[Move]) -> list[str]:
    game = game.copy(seed=0)
    phrases = []
    for move in moves:
        phrases.append(tell(move, table_of(game), events_of(game, move)))
        game.play(move)
    return phrases


def tell(move: Move, table: Table, events: Events) -> str:
    """A move and all that came of it."""
    words = in_words(move, table)
    if events.spent and move.kind in ("build", "bid"):
        words += f", spending {_bonus_dice(events.spent)}"
    if move.slot is None or move.kind == "complete":
        return words
    artist = table.artists[move.slot]
    if events.outbid:
        words += f", outbidding {_bid(artist, table)}"
    if events.swept:
        others = [f"{_bid(a, table)} on {a.name}" for a in table.artists if a is not artist]
        words += f", which sweeps away all four artists and returns that bid, {listed(others)}"
    if events.given:
        words += f", who gives a {events.given}"
    if events.lost:
        words += f", who is lost because {_IDLE[artist.effect]}"
    return words


def warning(move: Move, table: Table, events: Events, picked_bonus: bool) -> str:
    """What a person may not have meant by a move, or "" if it holds no surprise."""
    if move.kind not in ("bid", "use") or move.slot is None:
        return ""
    artist, found = table.artists[move.slot], []
    if events.lost:
        found.append(f"{artist.name} would be lost, because {_IDLE[artist.effect]}.")
    if events.swept:
        own = [a.name for a in table.artists if a.bid and table.seats[a.bid.owner].moving]
        also = f", and you lose {listed(own)}" if own else ""
        found.append(f"This is the fourth bid: all four artists are swept away unused{also}.")
    if len(events.spent) > picked_bonus:
        found.append(f"This bid spends your {_bonus_dice(events.spent)}.")
    return " ".join(found)


def listed(words: Sequence[str], joint: str = "and") -> str:
    """`a, b and c`."""
    return f" {joint} ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _bonus_dice(dice: Sequence[Faces]) -> str:
    """`bonus dice [3 or 6] and [any]`."""
    faces = ["any" if len(die) == 6 else listed(list(map(str, die)), "or") for die in dice]
    return f"bonus {'dice' if dice[1:] else 'die'} {listed([f'[{each}]' for each in faces])}"


def in_words(move: Move, table: Table) -> str:
    """What a legal move does on the table as it stood before."""
    mover = next(seat for seat in table.seats if seat.moving)
    rooms = dict(mover.workrooms)
    match str(move).split():
        case ["build", value, room, _]:
            return f"{_placing(value, move.cell, rooms[room])} in {room}"
        case ["museum", value, _]:
            return f"add a {value} to the museum"
        case ["complete", room, slot]:
            card = table.sculptures[int(slot)]
            assert card is not None
            return f"claim {capwords(card.name)} with {room} for {plural(card.points, 'point')}"
        case ["abandon", room]:
            return f"abandon {room}"
        case ["bid", value, slot]:
            artist = table.artists[int(slot)]
            return f"bid {'-'.join([value] * artist.cost)} on {artist.name}"
        case ["use", slot]:
            return f"use {table.artists[int(slot)].name}"
        case ["fix", _, value]:
            return f"fix a bonus die as a {value}"
        case ["gain", value]:
            return f"take a {value}"
        case ["remove" | "lift" as verb, room, _]:
            return f"{verb} a {_top(move.cell, rooms[room])} from {room}"
        case ["adjust", "bonus", value, way]:
            return f"turn a bonus {value} into a {_adjusted(int(value), way, table)}"
        case ["adjust", room, _, way]:
            top = _top(move.cell, rooms[room])
            return f"turn a {top} in {room} into a {_adjusted(top, way, table)}"
        case ["copy", value, seats]:
            victim = table.seats[(mover.number + int(seats)) % len(table.seats)]
            return f"take {victim.name}'s {value}"
        case ["end", *kept]:
            return f"end the turn, keeping {' and '.join(kept)}" if kept else "end the turn"
    raise AssertionError(f"no words for {move}")


def _bid(artist: ShownArtist, table: Table) -> str:
    assert artist.bid is not None
    dice = "-".join([str(artist.bid.value)] * artist.cost)
    return f"{table.seats[artist.bid.owner].name}'s {dice}"


def _placing(value: str, cell: Cell | None, columns: Columns) -> str:
    if not columns or cell is None:
        return f"start with a {value}"
    if _top(cell, columns):
        return f"stack a {value}"
    bottoms = {column.cell: column.dice[0].value for column in columns}
    sides = {"right of": (-1, 0), "left of": (1, 0), "in front of": (0, -1), "behind": (0, 1)}
    return next(
        f"put a {value} {side} the {bottoms[near]}"
        for side, (x, y) in sides.items()
        if (near := (cell[0] + x, cell[1] + y)) in bottoms
    )


def _adjusted(value: int, way: str, table: Table) -> int:
    step = next(artist.step for artist in table.artists if artist.pending)
    return value + step if way == "up" else value - step


def _top(cell: Cell | None, columns: Columns) -> int:
    """The value of a column's top die, or 0 where there is no column."""
    return next((column.dice[-1].value for column in columns if column.cell == cell), 0)


def rulebook(rules: Rules, players: int, is_on_page: bool = True) -> dict[str, Any]:
    """The rules in force, with no number of its own. A section is a heading and its paragraphs."""
    to_end, each = plural(rules.sculptures_to_end, "card"), plural(rules.museum_points, "point")
    touched = "every column" if rules.neighbours == "all" else "at least one column"
    mirrored = "or mirrored" if rules.mirrors else "but not mirrored"
    sections = {
        "Who wins": [
            "Build sculptures out of dice to claim cards, and spend the bonus dice that they bring "
            f"on the museum. The game ends at once when someone has claimed {to_end}, or when the "
            "museum is finished.",
            "The highest score wins, whoever ended the game. Cards score their points, and each of "
            f"your dice in the museum scores {each}. A tie goes to the most museum dice, and "
            "players who are still level draw.",
        ],
        "A turn": [
            "You roll two dice into your tray, and any that you stored join them. Make as many "
            f"moves as you like, then end the turn, keeping up to two dice. You own {DICE} dice, "
            "and those not in play are your supply. With fewer than two there, you must get some "
            "back before you roll."
        ],
        "Placing a die": [
            "Any die starts an empty workroom. You have two, A and B.",
            "On top of a die goes the same value.",
            f"Beside dice goes one more or one less than the bottom die of {touched} that it "
            "touches. A 1 and a 6 are not neighbours.",
            f"A sculpture fits in {SIDE} × {SIDE} cells and is at most {SIDE} high."
            + " Each is drawn twice, in the round and from above, and you can point at either."
            * is_on_page,
        ],
        "Cards": [
            "When a workroom has exactly a card's shape, claim the card. The shape may be turned "
            f"on the table {mirrored}, and the values do not matter. The numbers on a card's plan "
            "are heights."
        ],
        "Bonus dice and fixing": [
            "A bonus die stays with you until you spend it as any one of its faces. An equal die "
            "in your tray is spent first, and then the bonus die with the fewest faces.",
            "To spend another of your bonus dice with that face, you fix it first: from then on it "
            "shows only that face."
            + " The page does this for you when you pick a face and a place. You need the Fix "
            "button only to choose several dice for one bid." * is_on_page,
        ],
        "The museum": [
            "Only bonus dice go there, by the same placing rules, inside the plan, and never so "
            "that the rest could not be finished. The cornerstone belongs to nobody."
        ],
        "Artists": [
            "Bid as many equal dice as an artist costs. From your next turn on you can use the "
            "artist once, and the dice return to your supply. Until you do, a rival can take the "
            "card with dice of the same value or higher.",
            "An artist who has nothing to do when used is lost. A bid that fills all four artists "
            "sweeps them away, unused, and returns all their dice.",
        ],
        "Abandoning": [
            "You can empty a workroom at any time. Until the turn ends its dice are salvage, which "
            "pays for bids and nothing else."
        ],
    }
    if (first := rules.first_roll[:players]) != PUBLISHED.first_roll[:players]:
        dice = listed([plural(each, "die", "dice") for each in first])
        sections["A turn"].append(f"In the first round the players roll {dice}, in their order.")
    if rules.complete == "at-once":
        sections["Cards"].append(
            "You must claim it at once: after your roll, and once any artist is finished, you can "
            "do nothing else."
        )
    return {
        "sections": sections,
        "firstSteps": [
            "Pick a die, then a lit place in a workroom.",
            "Equal dice stack. Side by side they differ by one.",
            "Build a card's shape and claim its points and bonus dice.",
            f"{to_end}, or a finished museum, end the game. The highest score wins.",
        ],
        "cardsToEnd": rules.sculptures_to_end,
        "museumPoints": rules.museum_points,
    }
