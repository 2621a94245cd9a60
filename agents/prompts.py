"""The game in words for a language model: the rules, the table, and the reading of an answer."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cubist_env import CubistError, Deck, Game, IllegalMove, Move, Rules
from cubist_env.checks import printable, quote, whole_number
from cubist_env.envs.stepping import check_lines
from cubist_env.formats.decks.cards import WORDING, Heights, map_rows
from cubist_env.formats.packing import members_of
from cubist_env.game import refusal
from cubist_env.kernels.bits import members
from cubist_env.kernels.jit import entry
from cubist_env.kernels.memory import view
from cubist_env.kernels.structs import Bytes, Ints
from cubist_env.packed import ONLY_ROW, packed
from cubist_env.rules.hand import face_list
from cubist_env.rules.shapes import CELLS, place_of, spots
from cubist_env.rules.state import NONE, ROOMS, Cards, State

from .players.lines import as_lines
from .words import rulebook

MAX_ANSWER = 1_000_000  # characters
_MOST_MOVES = 100
_TURN = re.compile(r"(?im)^[ \t>#*_`-]{0,20}turn[ \t*_`]{0,20}:(.*)$")

_HOW_TO_MOVE = """\
Moves
A cell is X,Y: X counts to the right and Y down. A workroom shifts after every move so that its \
least X and least Y are 0, so -1 is a cell to the left of it or above it. Heights are given by \
rows from the top, with / between rows and . for no die. V is a value, R is A or B, and K a slot.
build V R X,Y: place a die from your tray, or else a bonus die. The first goes at 0,0.
complete R K: claim the sculpture card in slot K.
abandon R: empty a workroom.
museum V X,Y: place a bonus die in the museum.
bid V K: bid on the artist in slot K, with salvage first, then your tray, then bonus dice.
use K: use an artist who holds your bid from an earlier turn, and then make that artist's move.
fix I V: your bonus die number I, counted from 0, shows only V from now on.
end, end V, end V W: store none, one or two dice of your tray, and pass the turn."""
_HOW_TO_ANSWER = """\
Your answer
Think as you like. Then end with a single line such as "Turn: build 4 A 0,0; end 2", and write no \
other line that starts with "Turn:". Give your moves up to an end, or up to the first that draws a \
card, as claiming a card and finishing with an artist do. You then see that card, and go on."""


def rules_text(deck: Deck, rules: Rules, players: int) -> str:
    """Write all that a player must know of a game with this deck, these rules and so many seats."""
    if not (isinstance(deck, Deck) and isinstance(rules, Rules)):
        raise CubistError("give a Deck and a Rules, such as game.deck and game.rules")
    return _rules_text(deck, rules, whole_number("players", players, 2, 4))


@lru_cache(maxsize=128)
def _rules_text(deck: Deck, rules: Rules, players: int) -> str:
    sections = rulebook(rules, players, is_on_page=False)["sections"]
    effects = [
        f"{effect}: {words.card.format(value='given value', step='its step')} {_finishing(effect)}"
        for effect, words in WORDING.items()
    ]
    cards = ["Sculpture cards", *(_cards(deck)[card.id] for card in deck.sculptures)]
    cards += "Artist cards", *(_cards(deck)[card.id] for card in deck.artists)
    parts = [[heading, *paragraphs] for heading, paragraphs in sections.items()]
    parts += [_HOW_TO_MOVE], ["Artists' effects", *effects], cards, [_HOW_TO_ANSWER]
    opening = f"You play Cubist, a dice game for {players} seats, which are counted from 0."
    return "\n\n".join([opening, *map("\n".join, parts)])


def _finishing(effect: str) -> str:
    more = {"move": ", then build that die", "copy": ", for the rival N seats after you"}
    move = WORDING[effect].notation + more.get(effect, "")
    return f"The move is {move}." if move else "It needs no further move."


@lru_cache(maxsize=128)
def _cards(deck: Deck) -> dict[str, str]:
    texts = {
        card.id: f"{card.id}, heights {_heights(card.shape)}, {card.points} points, bonus "
        + _bonus(card.bonus)
        for card in deck.sculptures
    }
    for artist in deck.artists:
        amount = f" {artist.value or artist.step}" * bool(artist.value or artist.step)
        texts[artist.id] = f"{artist.id}, cost {artist.cost}, {artist.effect}{amount}"
    texts |= {card.id: f"{card.id}, heights {_heights(card.plan)}" for card in deck.museums}
    return {name: printable(text) for name, text in texts.items()}


def _heights(heights: Heights) -> str:
    return "/".join(map_rows(heights))


def _dice(values: Iterable[object]) -> str:
    return " ".join(map(str, values)) or "none"


def _bonus(dice: Iterable[Iterable[int]]) -> str:
    return _dice(f"[{_dice(faces)}]" for faces in dice)


def table_text(game: Game, seat: int | None = None) -> str:
    """Write the position for one seat, by default the mover. With the rules, it says it all."""
    position, cards, source = game.to_dict(), _cards(game.deck), packed(game)
    seat = game.current_player if seat is None else whole_number("seat", seat, 0, game.players - 1)
    takes = np.zeros((ROOMS, CELLS), np.int64)
    _write_takes(source.states, source.variants.cards, seat, takes)
    seats = source.fields["seats"][0]
    points, supplies, rooms = seats["points"].tolist(), seats["supply"].tolist(), seats["rooms"]
    missing, growth = rooms["missing"].tolist(), rooms["growth"].tolist()

    def player(number: int) -> Iterator[str]:
        own = position["players"][number]
        for index, (name, columns) in enumerate(own["workrooms"].items()):
            dice = "; ".join([f"{cell} = {_dice(column)}" for cell, column in columns.items()])
            yield f"Workroom {name}: {dice or 'empty'}"
            faces = takes[index].tolist() if number == seat else None
            for slot, lacking in enumerate(missing[number][index] if columns else ()):
                if lacking != NONE:
                    yield f" card {slot} {_needs(lacking, growth[number][index][slot], faces)}"
        yield (
            f"Bonus dice: {_bonus(own['bonus'])}. Stored: {_dice(own['storeroom'])}. Supply: "
            f"{supplies[number]}. Points: {points[number]}. Cards: {_ids(own['sculptures'])}"
        )

    lines = [f"You are seat {seat}.", *_turn(position), *player(seat), "", "Sculpture cards"]
    for slot, card in enumerate(position["sculptures"]["display"]):
        lines.append(f"{slot}: {cards.get(card, 'none')}")
    lines.append("Artists")
    for slot, artist in enumerate(position["artists"]["display"]):
        lines.append(f"{slot}: {cards[artist['card']]}{_bid(artist['bid'])}")
    lines += f"Discarded: {_ids(position['artists']['discard'])}", ""
    lines.append(f"Museum: {cards[position['museum']['card']]}")
    for cell, column in position["museum"]["columns"].items():
        owners = ("the cornerstone" if o is None else f"seat {o}" for o in column["owners"])
        lines.append(f"{cell} = {column['value']}: {', '.join(owners)}")
    for other in range(game.players):
        lines += () if other == seat else ("", f"Seat {other}", *player(other))
    return "\n".join(lines)


def _turn(position: Mapping[str, Any]) -> Iterator[str]:
    stage = "is over" if position["over"] else "goes on" if position["rolled"] else "awaits a roll"
    yield f"The game {stage}, at turn {position['turn']} with seat {position['current']} to move."
    yield f"Tray: {_dice(position['tray'])}. Salvage: {_dice(position['salvage'])}."
    if pending := position["pending"]:
        lifted = " A {value} is lifted from {room} {cell}." if "value" in pending else ""
        yield ("The artist in slot {slot} must be finished." + lifted).format(**pending)


def _ids(cards: Iterable[str]) -> str:
    return printable(", ".join(cards)) or "none"


def _bid(bid: Mapping[str, Any] | None) -> str:
    if bid is None:
        return ""
    return f"; seat {bid['player']} bid {bid['value']}s, {'ready' if bid['ready'] else 'just now'}"


def _needs(lacking: int, growth: int, faces: Sequence[int] | None) -> str:
    if not lacking:
        return "is finished"
    if faces is None:
        return f"needs {lacking} more"
    ways = [f"{_VALUES[faces[at]]} at {_CELLS[at]}" for at in members_of(growth) if faces[at]]
    return f"needs {lacking} more{'; next ' * bool(ways)}{', '.join(ways)}"


_CELLS = ["{},{}".format(*place_of(cell)) for cell in range(CELLS)]
_VALUES = [" or ".join(map(str, face_list(faces))) for faces in range(128)]


@entry
def _write_takes(states: Bytes, decks: Bytes, seat: int, takes: Ints) -> None:
    """For each cell of a seat's workrooms, the set of values that may be placed there."""
    rooms, cards = view(states, State).seats[seat].rooms, view(decks, Cards)
    for index in range(ROOMS):
        for value in range(1, 7):
            for cell in members(spots(rooms[index], value, cards.any_neighbour)):
                takes[index, cell] |= 1 << value


class NoTurn(IllegalMove):
    """An answer does not end with one line of moves."""


def read_turn(game: Game, answer: Any) -> list[Move]:
    """Read the moves that an answer ends with. Any after a draw or a roll are left out.

    Raises:
        IllegalMove: With the rule that was broken, or with what is wrong with the answer's form.
    """
    if not isinstance(answer, str) or len(answer) > MAX_ANSWER:
        raise NoTurn(f"an answer is text of up to {MAX_ANSWER:,} characters, not {quote(answer)}")
    # Some chat templates open the reasoning in the prompt, so only its end can be relied on.
    said = answer.rpartition("</think>")[2].partition("<think>")[0].replace("\r", "\n")
    turns = _TURN.findall(said := said.replace("−", "-").strip("\ufeff \t\n`"))
    if not _TURN.fullmatch(said.rpartition("\n")[2]):
        raise NoTurn('the answer must end with a line such as "Turn: build 4 A 0,0; end 2"')
    *others, words = (tuple(filter(str.strip, t.strip("*_`\"'. \t").split(";"))) for t in turns)
    if any(other != words for other in others):
        raise NoTurn('the answer must have only one line that starts with "Turn:"')
    if not 0 < len(words) <= _MOST_MOVES:
        raise NoTurn(f"a turn has 1 to {_MOST_MOVES} moves, with ; between them")
    return _checked(game, [Move.parse(word.strip("*` ")) for word in words])


def _checked(game: Game, moves: list[Move]) -> list[Move]:
    source, (lines, lengths) = packed(game), as_lines([moves])
    check_lines(source.states, source.variants.cards, ONLY_ROW, lines, lengths)
    sound = moves[: lengths[0]]
    if sound and sound[-1].kind == "end":
        if len(sound) < len(moves):
            raise IllegalMove(f"no move can follow {sound[-1]}, which passes the turn")
        return sound
    played = game.copy(seed=0)
    if any(map(played.play, sound)) or played.is_over:
        return sound
    if len(sound) < len(moves):
        raise IllegalMove(f"move {len(sound) + 1}, {refusal(played, moves[len(sound)])}")
    raise IllegalMove(f"the turn is not over after {moves[-1]}: go on to an end, or to a draw")


def try_again(error: IllegalMove) -> str:
    return f"That cannot be played: {error}. Nothing has changed. Answer again."
