"""`Game`, the plain Python face of the rules, and `Record`, a game's start and its moves.

Each makes the other, so they share a module. A record's text is in formats/records.py.
"""

import copy
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from .checks import CubistError, IllegalMove, one_of, quote, whole_number
from .encoding.planes import OBSERVATIONS, each_part
from .formats import records
from .formats.decks import Deck, DeckLike, as_deck
from .formats.files import Node, check_depth, parse_json, read_text, write_atomic
from .formats.notation import (
    MOVES,
    Move,
    Outcome,
    given_outcome,
    name_outcome,
    next_outcomes,
    parts_in_words,
)
from .formats.packing import Variants, variants_of
from .formats.positions import MAX_POSITION_BYTES, Position, read_position, write_position
from .kernels.structs import Bytes, Codes, Flags
from .packed import OFFSETS, ONLY_ROW, Packed, deal_games, packed
from .rules.actions import KINDS
from .rules.faults import LEGAL, REASONS, judge_move
from .rules.options import Rules, as_rules
from .rules.state import POSITION_START, SEATS, STATE
from .rules.transitions import ILLEGAL, apply_outcome, try_move
from .seeds import as_seed, hash_seed

MoveLike: TypeAlias = Move | str | SupportsIndex
# Each action that was played, with any luck that was dictated for it.
_History: TypeAlias = list[int | tuple[int, tuple[Outcome, ...]]]

MASKS = ("legal", "sensible")
_CURRENT, _OVER, _PLAYERS, _ROLLED = (OFFSETS[n] for n in ("current", "over", "players", "rolled"))


class Game:
    """One game of Cubist: a position, the seed of its rolls and draws, and the moves so far.

    `print(game)` draws the table as text. `copy.deepcopy` and `pickle` keep the seed.

    Args:
        players: The number of seats: 2, 3 or 4.
        seed: It decides every roll and draw. None picks a fresh one.
        deck: A `Deck`, a deck file or a shipped deck's name. By default the standard deck.
        rules: The rule options. By default `Rules()`.
    """

    def __init__(
        self,
        players: int = 2,
        seed: int | None = None,
        *,
        deck: DeckLike = None,
        rules: Rules | None = None,
    ) -> None:
        rules, deck = as_rules(rules), as_deck(deck)
        deck.check_players(players := whole_number("players", players, 2, SEATS))
        states, variants = np.zeros((1, STATE.itemsize), np.uint8), variants_of((deck, rules))
        states[0, _PLAYERS] = players
        series = np.array([as_seed(seed)], np.int64)
        deal_games(states, variants.cards, ONLY_ROW, series, ONLY_ROW.copy(), 0)
        self._begin(states, variants)

    def _begin(self, states: Bytes, variants: Variants) -> "Game":
        self._packed = Packed(states, variants, states.item(_PLAYERS))
        self._states, self._decks = states, variants.cards
        ((self._deck, self._rules),) = variants.listed
        self._copies = 0
        # Replaying these from the first state gives the record, so play need not keep the luck.
        self._first = states.tobytes()
        self._history: _History = []
        return self

    def _at(self, states: Bytes) -> "Game":
        """A game with the same deck and rules, which starts from another state."""
        return Game.__new__(Game)._begin(states, self._packed.variants)

    @property
    def players(self) -> int:
        """The number of seats."""
        return self._states.item(_PLAYERS)

    @property
    def deck(self) -> Deck:
        """The cards that the game is played with."""
        return self._deck

    @property
    def rules(self) -> Rules:
        """The rule options in force."""
        return self._rules

    @property
    def turn(self) -> int:
        """The number of turns that have ended."""
        return int(self._packed.fields["turn"][0])

    @property
    def current_player(self) -> int:
        """The seat to move, counted from 0."""
        return self._states.item(_CURRENT)

    @property
    def is_over(self) -> bool:
        """Whether the game has ended. A `Game` has no limit on rounds."""
        return bool(self._states.item(_OVER))

    @property
    def scores(self) -> list[int]:
        """Each seat's points so far."""
        return self._packed.scores(ONLY_ROW)[0].tolist()

    @property
    def winners(self) -> list[int]:
        """The seats that won or drew. It is empty until the game ends."""
        return np.flatnonzero(self._packed.shares(ONLY_ROW)).tolist() if self.is_over else []

    def observe(self, seat: int | None = None, observation: str = "int8") -> Any:
        """Encode the position as the environments do, by default in 901 int8 numbers.

        Args:
            seat: Whose view it is. By default the seat to move.
            observation: `"int8"`, `"float"` or `"planes"`, with `+rules` or not, as for the envs.
        """
        seat = self.current_player if seat is None else seat
        seats = ONLY_ROW + whole_number("seat", seat, 0, self.players - 1)
        if (form := one_of("observation", observation, OBSERVATIONS)) == "int8":
            return self._packed.observe(ONLY_ROW, seats)[0]
        return each_part(lambda part: part[0], self._packed.observe_as(form, ONLY_ROW, seats))

    def action_mask(self, mask: str = "legal") -> Flags:
        """(672,) bools: the actions of `legal_moves(mask)`."""
        return self._packed.masks(ONLY_ROW, is_sensible(mask))[0].view(bool)

    def move_features(self, mask: str = "sensible") -> Codes:
        """(moves, 64) int8 numbers: row N describes move N of `legal_moves(mask)`, up to 200."""
        return self._packed.packed_features(ONLY_ROW, is_sensible(mask))[0]

    def legal_moves(self, mask: str = "legal") -> list[Move]:
        """List the legal moves, in the order of their action numbers.

        `mask` is `"legal"` for all, or `"sensible"` to leave out those that waste dice.
        """
        return [MOVES[action] for action in self.action_mask(mask).nonzero()[0].tolist()]

    def why_not(self, move: MoveLike) -> str | None:
        """Say which rule a move breaks, or return None if it is legal."""
        try:
            move = Move.parse(move)
        except IllegalMove as error:
            return str(error)
        reason, detail, finish = judge_move(self._states, self._decks, int(move))
        if reason == LEGAL:
            return None
        return REASONS[reason].format(detail=detail, finish=KINDS[finish], **parts_in_words(move))

    def _try(self, move: Move, given: Sequence[Any]) -> tuple[Bytes, list[Outcome], int, int]:
        """A move and the given luck on a copy of the state, and the chance that is then due."""
        if isinstance(given, str) or not isinstance(given, Sequence):
            raise IllegalMove(f"given must be a list of rolls and cards, not {quote(given)}")
        states, outcomes = self._states.copy(), []
        chance, seeded = try_move(states, self._decks, int(move))
        if chance == ILLEGAL:
            raise refusal(self, move)
        for dictated in given:
            if not chance:
                raise IllegalMove(f"{move}: no roll or draw is left for {quote(dictated)}")
            outcome = given_outcome(dictated, states, self._decks, self._deck, chance, seeded)
            outcomes.append(name_outcome(self._deck, chance, outcome))
            chance, seeded = apply_outcome(states, self._decks, chance, outcome)
        return states, outcomes, chance, seeded

    def play(self, move: MoveLike, given: Sequence[Any] = ()) -> tuple[Outcome, ...]:
        """Make a move and any draws and roll that follow it, and return those cards and that roll.

        Args:
            move: A `Move`, its notation or its action number.
            given: Outcomes to use instead of the first of those draws and roll, or of all.
                A draw is a card's id, and a roll is a tuple of values. Draws come first.

        Raises:
            IllegalMove: If the move or an outcome is impossible. The game is then unchanged.
        """
        move = Move.parse(move)
        states, outcomes, chance, seeded = self._try(move, given)
        self._history.append((int(move), tuple(outcomes)) if outcomes else int(move))
        while chance:
            outcomes.append(name_outcome(self._deck, chance, seeded))
            chance, seeded = apply_outcome(states, self._decks, chance, seeded)
        self._states[...] = states
        return tuple(outcomes)

    def chances(self, move: MoveLike, given: Sequence[Any] = ()) -> list[tuple[Outcome, float]]:
        """List each outcome of the next draw or roll after a move, with its probability.

        `move` is as for `play`, but is not made, and `given` holds its earlier outcomes. The list
        is empty if no draw or roll is left.
        """
        states, _, chance, _ = self._try(Move.parse(move), given)
        if not chance:
            return []
        _, outcomes, odds = next_outcomes(states, self._decks)
        names = [name_outcome(self._deck, chance, outcome) for outcome in outcomes.tolist()]
        return list(zip(names, odds.tolist(), strict=True))

    def turns(self, mask: str = "legal") -> Iterator[tuple[Move, ...]]:
        """Yield the ways to go on with the turn by the moves of `legal_moves(mask)`.

        Each runs up to the turn's end or the next roll or draw. There is one for each position
        that can be reached.
        """
        seen = set()

        def extend(game: Game, line: tuple[Move, ...]) -> Iterator[tuple[Move, ...]]:
            for move in game.legal_moves(mask):
                states, _, chance, _ = game._try(move, ())
                after = self._at(states)
                if (key := after.key()) in seen:
                    continue
                seen.add(key)
                if chance or move.kind == "end" or after.is_over:
                    yield (*line, move)
                else:
                    yield from extend(after, (*line, move))

        return extend(self._at(self._states.copy()), ())

    def key(self) -> bytes:
        """Hash the position, deck and rules to 16 bytes. The seed plays no part."""
        digest = hashlib.blake2b(self._states[0, POSITION_START:].data, digest_size=16)
        digest.update(self._packed.variants.names[0].encode())
        return digest.digest()

    def copy(self, seed: int | None = None) -> "Game":
        """Copy the position into a game with other rolls and draws, whose record starts here.

        Without a `seed`, each copy gets a new one, which is repeatable but does not reveal this
        game's.
        """
        if seed is None:
            # A one-way hash, so that the copy does not lead back to this game's dice.
            seed = hash_seed(self._states[0, :8].tobytes().hex(), self._copies, order="little")
            self._copies += 1
        return self._at(_reseeded(self._states.copy(), seed))

    def __copy__(self) -> "Game":
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        twin = self._at(self._states.copy())
        twin._copies, twin._first, twin._history = self._copies, self._first, self._history.copy()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        derived = ("_packed", "_decks")
        kept = {name: part for name, part in vars(self).items() if name not in derived}
        return kept | {"version": 2}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        rules = saved["_rules"]
        if "version" not in saved:  # release 0.1 had two options, and kept them as a pair
            rules = Rules(neighbours=rules[0], mirrors=rules[1])
        # The states are copied, since a pickle may hand over read-only memory.
        self._begin(np.array(saved["_states"]), variants_of((saved["_deck"], rules)))
        anew = ("version", "_states", "_rules", "_decks")
        vars(self).update({name: part for name, part in saved.items() if name not in anew})

    def to_dict(self) -> Position:
        """Give the position in plain JSON types. It tells nothing of the luck to come."""
        return write_position(self._states, self._deck, self._rules)

    @staticmethod
    def from_dict(position: Position, seed: int | None = None, *, deck: DeckLike = None) -> "Game":
        """Start a game from a position, which need not be reachable.

        A malformed or inconsistent one raises a `CubistError`.

        Args:
            position: What `to_dict` returns, perhaps edited.
            seed: It decides the rolls and draws from here on. None picks a fresh one.
            deck: The position's deck, which is needed unless it is a shipped one.
        """
        return read_game(Node(position, "position"), seed, deck)

    @staticmethod
    def load(
        path: str | os.PathLike[str], seed: int | None = None, *, deck: DeckLike = None
    ) -> "Game":
        """Start a game from a position's JSON file. `seed` and `deck` are as for `from_dict`."""
        position = parse_json(read_text(path, MAX_POSITION_BYTES), str(path))
        return read_game(Node(position, str(path)), seed, deck)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the position as a JSON file."""
        write_atomic(path, json.dumps(self.to_dict(), indent=1) + "\n")

    def record(
        self, names: Sequence[str] | None = None, notes: dict[str, Any] | None = None
    ) -> "Record":
        """Make a `Record` of the moves so far, with their luck and these `names` and `notes`."""
        game = self._at(np.frombuffer(self._first, np.uint8).reshape(1, -1).copy())
        start, moves = game.to_dict(), []
        for entry in self._history:
            action, given = entry if isinstance(entry, tuple) else (entry, ())
            moves.append((MOVES[action], game.play(action, given)))
        named: Any = names
        if isinstance(names, Iterable) and not isinstance(names, str):
            named = tuple(names)
        return Record(start, self._deck, tuple(moves), named, {} if notes is None else notes)

    def __str__(self) -> str:
        from .render import text

        return text.draw(self.to_dict(), self._deck)

    def _repr_svg_(self) -> str:
        from .render import svg

        return svg.draw(self.to_dict(), self._deck)

    def __repr__(self) -> str:
        stage = "over" if self.is_over else f"seat {self.current_player} to move"
        return f"<Game turn {self.turn}, {stage}, scores {self.scores}>"


def _reseeded(states: Bytes, seed: int | None) -> Bytes:
    header = states[0, :POSITION_START].view(np.int64)
    header[:] = 0
    header[0] = as_seed(seed)
    return states


@dataclass(frozen=True, repr=False)
class Record:
    """The moves of a game with their rolls and draws, so that it replays without a seed.

    Get one from `Game.record` or `Record.load`.

    Attributes:
        start: The first position, as `Game.to_dict` gives it.
        deck: The cards that the game was played with.
        moves: Pairs of a `Move` and the draws and roll that followed it.
        names: A name for each seat, or None.
        notes: Anything of your own, in plain JSON types that are nested less than 100 deep.
    """

    start: Position
    deck: Deck
    moves: tuple[tuple[Move, tuple[Outcome, ...]], ...]
    names: tuple[str, ...] | None = None
    notes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        records.seat_names(Node(self.names, "names"), len(self.start["players"]))
        try:
            json.dumps({**self.notes}, allow_nan=False)
            check_depth({"notes": self.notes})  # as deep as they lie in a file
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
        return records.write_record(self.start, self.deck, self.moves, self.names, self.notes)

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
        return Record.loads(read_text(path, records.MAX_BYTES), str(path))

    @staticmethod
    def loads(text: str, source: str = "record") -> "Record":
        """Read what `dumps` gives, and check every move. `source` names the text in an error."""
        return read_record(text, source, {})[0]

    def __repr__(self) -> str:
        return f"<Record of {len(self.moves)} moves{', cut off' * self.cut_off}>"


# What the rest of the engine needs of a game, and users do not.

packed.register(Game, lambda game: game._packed)


def is_sensible(mask: str) -> bool:
    return one_of("mask", mask, MASKS) == "sensible"


def read_game(node: Node, seed: int | None, deck: DeckLike) -> Game:
    states, variants = read_position(node, None if deck is None else as_deck(deck))
    return Game.__new__(Game)._begin(_reseeded(states, seed), variants)


def read_record(
    text: str, source: str, known: records.KnownLines, before: list[bytes] | None = None
) -> tuple[Record, Game]:
    """A record and the game at its end. `before` gets the state before each move."""
    header, *lines = records.record_lines(text, source)
    first, deck, named, notes = records.read_header(*header)
    game = read_game(first, 0, deck)
    start, names, moves = game.to_dict(), records.seat_names(named, game.players), []
    for line, where in lines:
        if before is not None:
            before.append(game._states.tobytes())
        try:
            if line not in known:
                known[line] = records.read_move(line, where)
            move, luck = known[line]
            outcomes = game.play(move, luck)
        except IllegalMove as error:
            raise CubistError(f"{where}: {error}") from None
        if len(outcomes) > len(luck):
            raise CubistError(f"{where}: {move}: a roll or a draw is missing from its 'luck'")
        moves.append((move, outcomes))
    return Record(start, game.deck, tuple(moves), names, notes), game


def game_in(source: Packed, row: int, copies: int = 0) -> Game:
    """A row's game, with the row's luck. `copies` numbers the luck of its first copy."""
    states, variants = source.states[row : row + 1].copy(), source.variants
    if len(variants.listed) > 1:
        variants = variants_of(source.variant(row))
        Packed(states, variants).fields["deck"] = 0
    game = Game.__new__(Game)._begin(states, variants)
    game._copies = copies
    return game


def goes_on(game: Game, move: Any) -> bool | None:
    """Make a move but not its luck: whether the mover must move again, or None if it is illegal."""
    try:
        chance, _ = try_move(states := game._states, game._decks, int(Move.parse(move)))
    except IllegalMove:
        return None
    is_rolled = not states.item(_OVER) and bool(states.item(_ROLLED))
    return None if chance == ILLEGAL else is_rolled and not chance


def history_of(game: Game) -> _History:
    """The game's own list. Whoever moves its state in a kernel adds the actions here."""
    return game._history


def refusal(game: Game, move: MoveLike) -> IllegalMove:
    """The error for a move that is not legal, or is no move at all."""
    try:
        return IllegalMove(f"{Move.parse(move)}: {game.why_not(move)}")
    except IllegalMove as error:
        return error
