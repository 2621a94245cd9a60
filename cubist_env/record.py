"""`Record`: a game as a start and a list of moves, stored as JSON Lines."""

import copy
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .checks import CubistError, IllegalMove, quote
from .dealing import require_memory
from .formats.decks import SHIPPED, Deck
from .formats.files import parse_json, read_text, write_atomic
from .formats.json_fields import Node
from .formats.notation import Move, Outcome
from .formats.packing import Variant, variants_of
from .formats.positions import Position
from .game import Game, read_game
from .kernels.structs import Floats, Ints
from .packed import ONLY_ROW, Packed, packed
from .rules.state import SEATS, STATE

FORMAT = "cubist-record/1"
MAX_BYTES = 8_000_000
MAX_MOVES = 100_000

# Each move's line that has been read, with its move and luck. Most lines of records repeat.
KnownLines: TypeAlias = dict[str, tuple[Move, list[Any]]]


@dataclass(frozen=True, repr=False)
class Record:
    """The moves of a game with their rolls and draws, so that it replays without a seed.

    Get one from `Game.record` or `Record.load`.

    Attributes:
        start: The first position, as `Game.to_dict` gives it.
        deck: The cards that the game was played with.
        moves: Pairs of a `Move` and the draws and roll that followed it.
        names: A name for each seat, or None.
        notes: Anything of your own, in plain JSON types.
    """

    start: Position
    deck: Deck
    moves: tuple[tuple[Move, tuple[Outcome, ...]], ...]
    names: tuple[str, ...] | None = None
    notes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.names is not None:
            players = len(self.start["players"])
            for name in Node(self.names, "names").items(players, players):
                name.text()
        try:
            json.dumps({**self.notes}, allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise CubistError(f"notes must be a dict of plain JSON types: {error}") from None

    @property
    def cut_off(self) -> bool:
        """Whether a round limit stopped the game. It is kept in `notes`, under this name."""
        return self.notes.get("cut_off") is True

    def games(self) -> Iterator[Game]:
        """Yield the game before each move, and then the game after the last."""
        game = Game.from_dict(self.start, 0, deck=self.deck)
        for move, outcomes in self.moves:
            yield copy.deepcopy(game)
            game.play(move, outcomes)
        yield game

    def replay(self) -> Game:
        """Play all the moves, and return the game after the last."""
        game = Game.from_dict(self.start, 0, deck=self.deck)
        for move, outcomes in self.moves:
            game.play(move, outcomes)
        return game

    def dumps(self) -> str:
        """Give the record as JSON Lines text."""
        header: dict[str, Any] = {"format": FORMAT, "names": self.names, "notes": self.notes}
        if self.deck.label not in SHIPPED:
            header["deck"] = self.deck.to_dict()
        lines = [header | {"start": self.start}]
        lines += [
            {"move": str(move)} | ({"luck": luck} if luck else {}) for move, luck in self.moves
        ]
        return "".join(json.dumps(line, allow_nan=False) + "\n" for line in lines)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the record as a JSON Lines file."""
        write_atomic(path, self.dumps())

    def save_gif(self, path: str | os.PathLike[str]) -> None:
        """Write the game as a looping GIF, with a frame for each move."""
        from .render import pixels

        pixels.save_gif([game.to_dict() for game in self.games()], self.deck, path, self.names)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Record":
        """Read a record's file, and check every move of it."""
        return Record.loads(read_text(path, MAX_BYTES), str(path))

    @staticmethod
    def loads(text: str, source: str = "record") -> "Record":
        """Read a record from text, and check every move of it.

        Args:
            text: What `dumps` returns.
            source: What to call the text in an error.

        Raises:
            CubistError: If the text is malformed or too long, or a move is illegal.
        """
        return read_record(text, source, {})[0]

    def __repr__(self) -> str:
        return f"<Record of {len(self.moves)} moves{', cut off' * self.cut_off}>"


def read_record(
    text: str, source: str, known: KnownLines, before: list[bytes] | None = None
) -> tuple[Record, Game]:
    """A record and the game at its end. `before` gets the state before each move."""
    if len(text) > MAX_BYTES:
        raise CubistError(f"{source}: a record is at most {MAX_BYTES:,} bytes")
    numbered = enumerate(text.lstrip("\ufeff").split("\n"), 1)
    lines = [(line, f"{source}, line {number}") for number, line in numbered if line.strip()]
    if not lines:
        raise CubistError(f"{source}: the record is empty")
    if len(lines) > MAX_MOVES + 1:
        raise CubistError(f"{source}: a record has at most {MAX_MOVES:,} moves")
    header, where = lines[0]
    game, names, notes = _read_header(Node(parse_json(header, where), where), where)
    start, states, moves = game.to_dict(), packed(game).states, []
    for line, where in lines[1:]:
        if before is not None:
            before.append(states.tobytes())
        moves.append(_play(game, line, where, known))
    return Record(start, game.deck, tuple(moves), names, notes), game


def _read_header(node: Node, where: str) -> tuple[Game, tuple[str, ...] | None, dict[str, Any]]:
    node.check_format(FORMAT)
    given = node.fields("format", "start", optional=("deck", "names", "notes"))
    given = {key: part for key, part in given.items() if part.value is not None or key == "start"}
    deck = Deck.from_dict(given["deck"].value, f"{where}: deck") if "deck" in given else None
    game, names = read_game(given["start"], 0, deck), None
    if "names" in given:
        names = tuple(name.text() for name in given["names"].items(game.players, game.players))
    if "notes" in given and not isinstance(given["notes"].value, dict):
        given["notes"].refuse("expected an object")
    return game, names, given["notes"].value if "notes" in given else {}


def _read_move(line: str, where: str) -> tuple[Move, list[Any]]:
    node = Node(parse_json(line, where), where)
    given = node.fields("move", optional=["luck"])
    luck = [outcome.value for outcome in given["luck"].items(0, 5)] if "luck" in given else []
    return Move.parse(given["move"].text()), luck


def _play(game: Game, line: str, where: str, known: KnownLines) -> tuple[Move, tuple[Outcome, ...]]:
    try:
        if line not in known:
            known[line] = _read_move(line, where)
        move, luck = known[line]
        outcomes = game.play(move, luck)
    except IllegalMove as error:
        raise CubistError(f"{where}: {error}") from None
    if len(outcomes) > len(luck):
        raise CubistError(f"{where}: {move}: a roll or a draw is missing from its 'luck'")
    return move, outcomes


RecordFiles: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SAMPLE = 100  # so many files tell what all of them will need


def record_files(given: RecordFiles) -> list[Path]:
    """The files that are named, with a folder's records in the order of their names."""
    files = []
    for each in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if not isinstance(each, str | os.PathLike) or each == "":
            raise CubistError(f"expected a folder of records or their files, not {quote(each)}")
        try:
            names = sorted(filter(_is_record, os.listdir(each)))
        except NotADirectoryError:
            files.append(Path(each))
            continue
        except (OSError, ValueError) as error:
            raise CubistError(f"{each}: {getattr(error, 'strerror', None) or error}") from None
        if not names:
            raise CubistError(f"{each}: it holds no records (files that end in .jsonl)")
        files += [Path(each, name) for name in names]
    return files


def _is_record(name: str) -> bool:
    return name.lower().endswith(".jsonl") and not name.startswith(".")


def read_play(given: RecordFiles, unfinished: str, skip_bad: bool) -> tuple[Packed, Ints, Floats]:
    """No record is left out unless the caller asked for that."""
    files, rows, actions, games = record_files(given), bytearray(), [], []
    known: KnownLines = {}
    places: dict[Variant, int] = {}
    left_out: dict[str, list[str]] = {}
    for number, path in enumerate(files):
        if number == _SAMPLE:
            require_memory(len(files), len(rows) // _SAMPLE)
        before: list[bytes] = []
        try:
            record, end = read_record(read_text(path, MAX_BYTES), str(path), known, before)
        except CubistError as error:
            if not skip_bad:
                raise
            left_out.setdefault("unreadable", []).append(str(error))
            continue
        forfeited = record.notes.get("forfeits")
        if unfinished == "raise" and (forfeited or not end.is_over):
            remedy = "" if forfeited else ', or unfinished="score" to decide them by score'
            raise CubistError(
                f"{path}: the game {'was forfeited' if forfeited else 'is not over'}, so play gave "
                f'it no result; pass unfinished="skip" to leave such games out{remedy}'
            )
        if forfeited:
            left_out.setdefault("forfeited", []).append(str(path))
        elif not (end.is_over or unfinished == "score"):
            left_out.setdefault('not over, which unfinished="score" keeps', []).append(str(path))
        elif before:
            rows += b"".join(before)
            actions += [int(move) for move, _ in record.moves]
            place = places.setdefault(Variant(end.deck, end.rules), len(places))
            shares = np.pad(packed(end).shares(ONLY_ROW)[0], (0, SEATS - end.players))
            games.append((len(before), place, shares))

    if not games:
        reasons = "; ".join(
            f"{len(found):,} {why} ({found[0]}{' and more' * (len(found) > 1)})"
            for why, found in left_out.items()
        )
        raise CubistError(f"{quote(given)} has no moves to use. {reasons}".strip())
    lengths, decks, endings = zip(*games, strict=True)
    play = Packed(np.frombuffer(rows, np.uint8).reshape(-1, STATE.itemsize), variants_of(*places))
    play.fields["deck"] = np.repeat(decks, lengths)
    return play, np.array(actions), np.array(endings)[:, : play.seats].repeat(lengths, axis=0)
