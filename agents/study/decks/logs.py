"""A record replayed into rows: the game, its players, its turns and each card that was dealt."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from cubist_env import Game, Move, Record, States
from cubist_env.formats.positions import Position
from cubist_env.packed import ONLY_ROW, packed
from cubist_env.rules.state import NONE

from ...judges import Judge
from ...play.luck import luck_along

_State: TypeAlias = Any  # numpy's view of a state, whose fields are read by name
# The row and column that get a worth, whose it is, and the position with and without the thing.
_Question = tuple[Any, str, int, Game, Position]

FIFTH_SCULPTURE, MUSEUM, CUT_OFF = "fifth sculpture", "museum", "cut off"
LAST_SCULPTURE = "last sculpture"  # for the fifth, in a study with games that end at another


@dataclass
class GameRow:
    seed: int | None
    players: int
    museum: str
    ending: str
    last_seat: int
    turns: int
    rounds: int


@dataclass
class PlayerRow:
    seat: int
    agent: str | None
    win_share: float
    score: int
    card_points: int
    sculptures: int
    museum_dice: int
    bonus_left: int
    luck: float | None = None


@dataclass
class TurnRow:
    turn: int
    round: int
    seat: int
    sculptures_before: int
    roll_1: int | None = None
    roll_2: int | None = None
    moves: int = 0
    built: int = 0
    completed: int = 0
    abandoned: int = 0
    bids: int = 0
    uses: int = 0
    bonus_build: int = 0
    bonus_museum: int = 0
    bonus_bid: int = 0
    score: int = 0
    passed: bool = False  # False for the turn in which the game stops
    stored_1: int | None = None
    stored_2: int | None = None
    played_1: bool | None = None
    played_2: bool | None = None
    worth_1: float | None = None
    worth_2: float | None = None
    storeroom_worth: float | None = None
    roll_3: int | None = None  # a column only in a study with first rolls of three dice

    def note_roll(self, dice: Sequence[int]) -> None:
        self.roll_1, self.roll_2, self.roll_3, *_ = *dice, None, None

    @property
    def stored(self) -> list[int]:
        return [value for value in (self.stored_1, self.stored_2) if value]


@dataclass
class Showing:
    """A card's time on display."""

    kind: str
    card: str
    name: str
    dealt_turn: int
    left_turn: int | None = None
    fate: str = "stayed"  # or claimed, used or cleared
    seat: int | None = None
    abandoned: int = 0
    bids: int = 0
    outbids: int = 0
    worth: float | None = None


ROW_TYPES = {"games": GameRow, "players": PlayerRow, "turns": TurnRow, "cards": Showing}


class GameLog:
    def __init__(
        self, record: Record, seed: int | None = None, by_cards: str = FIFTH_SCULPTURE
    ) -> None:
        self.endings = by_cards, MUSEUM, CUT_OFF
        self.turns: list[TurnRow] = []
        self.cards: list[Showing] = []
        # The moments that can be appraised: before a claim or a use, and after storing.
        self.takings: list[tuple[Showing, Game, Move]] = []
        self.stores: list[tuple[TurnRow, Game]] = []
        self.luck_squares: dict[str, float] = {}  # of the rolls and of the draws, once appraised

        games = list(record.games())
        self._deck, first = record.deck, _state(games[0])
        self._sculptures = [self._deal_sculpture(first, slot) for slot in range(3)]
        self._artists = [self._deal_artist(first, slot) for slot in range(4)]
        self._aims: dict[tuple[int, str | None], Showing] = {}
        self._played: Counter[int | None] = Counter()
        self._begin_turn(first)
        opening, dice = record.start["tray"], games[0].rules.first_roll[first["current"]]
        if first["turn"] == 0 and len(opening) == dice:
            self.turns[0].note_roll(opening)
        for (before, after), (move, outcomes) in zip(pairwise(games), record.moves, strict=True):
            self._follow(before, move, outcomes, after)
        if self.turns[-1].moves:
            self._close_turn(_state(games[-1]))
        elif len(self.turns) > 1:
            self.turns.pop()
        self.players = _players(games[-1], record.names)
        self.game = self._summary(games[-1], seed)

    @property
    def tables(self) -> Iterator[tuple[str, Any]]:
        """Each table's name, with this game's rows."""
        return zip(ROW_TYPES, ([self.game], self.players, self.turns, self.cards), strict=True)

    def rename(self, new_ids: Mapping[str, str]) -> None:
        """Give the rows their cards' own ids, in place of those that they were dealt under."""
        self.game.museum = new_ids.get(self.game.museum, self.game.museum)
        for showing in self.cards:
            if showing.card in new_ids:
                is_unnamed = showing.kind == "sculpture" and showing.name == showing.card
                showing.card = new_ids[showing.card]
                showing.name = showing.card if is_unnamed else showing.name

    def _follow(self, game: Game, move: Move, outcomes: tuple[Any, ...], then: Game) -> None:
        before, after, turn = _state(game), _state(then), self.turns[-1]
        turn.moves += 1
        if move.kind in ("build", "museum", "bid"):
            held = (state["seats"]["bonus_dice"][turn.seat] for state in (before, after))
            vars(turn)[f"bonus_{move.kind}"] += int(next(held) - next(held))
        if move.kind == "build":
            turn.built += 1
            self._played[move.value] += not before["lifted"]
            self._aim(after, turn.seat, move)
        elif move.kind == "complete":
            self._complete(game, move, after)
        elif move.kind == "abandon":
            turn.abandoned += 1
            aim = self._aims.pop((turn.seat, move.room), None)
            if aim and _room(before, turn.seat, move)["dice"] >= 2:
                aim.abandoned += 1
        elif move.kind == "bid":
            self._bid(before, move)
        elif move.kind == "use":
            turn.uses += 1
            self._take(self._artists[move.slot or 0], "used", game, move)
        elif move.kind == "end":
            self._close_turn(after)
            self._store(then)
            self._begin_turn(after)

        if outcomes and isinstance(outcomes[0], str) and move.kind != "complete":
            self._replace_artists(before, move, after)
        if outcomes and not isinstance(outcomes[-1], str):
            self.turns[-1].note_roll(outcomes[-1])

    def _begin_turn(self, state: _State) -> None:
        turn, seat = int(state["turn"]), int(state["current"])
        won = int(state["seats"]["sculptures"][seat])
        self.turns.append(TurnRow(turn, turn // int(state["players"]) + 1, seat, won))
        self._played.clear()

    def _close_turn(self, state: _State) -> None:
        turn, players = self.turns[-1], int(state["players"])
        turn.score = int(state["seats"]["points"][turn.seat])
        if len(self.turns) > players:
            earlier = self.turns[-1 - players]
            for number, value in enumerate(earlier.stored, 1):
                vars(earlier)[f"played_{number}"] = self._played[value] > 0
                self._played[value] -= 1

    def _store(self, game: Game) -> None:
        turn = self.turns[-1]
        counts = _state(game)["seats"]["storeroom"][turn.seat].tolist()
        stored = [value for value, dice in enumerate(counts) for _ in range(dice)]
        turn.passed = True
        turn.stored_1, turn.stored_2, *_ = *stored, None, None
        if stored:
            self.stores.append((turn, game))

    def _aim(self, state: _State, seat: int, move: Move) -> None:
        """A workroom is meant for the card that it lacks the fewest dice of, the richer if two."""
        missing, shown = _room(state, seat, move)["missing"].tolist(), state["sculptures"].tolist()
        fits = [
            (missing[slot], -self._deck.sculptures[card].points, slot)
            for slot, card in enumerate(shown)
            if missing[slot] != NONE
        ]
        if fits and (showing := self._sculptures[min(fits)[2]]):
            self._aims[seat, move.room] = showing

    def _complete(self, game: Game, move: Move, after: _State) -> None:
        turn, slot = self.turns[-1], move.slot or 0
        turn.completed += 1
        self._aims.pop((turn.seat, move.room), None)
        if showing := self._sculptures[slot]:
            self._take(showing, "claimed", game, move)
        self._sculptures[slot] = self._deal_sculpture(after, slot)

    def _bid(self, before: _State, move: Move) -> None:
        artist, showing = before["artists"][move.slot], self._artists[move.slot or 0]
        self.turns[-1].bids += 1
        self._played[move.value] += self._deck.artists[artist["card"]].cost
        showing.bids += 1
        showing.outbids += int(artist["bidder"] != NONE)

    def _take(self, showing: Showing, fate: str, game: Game, move: Move) -> None:
        showing.fate, showing.seat, showing.left_turn = fate, game.current_player, game.turn
        self.takings.append((showing, game, move))

    def _replace_artists(self, before: _State, move: Move, after: _State) -> None:
        used = move.slot if move.kind == "use" else before["pending"]
        for slot, showing in enumerate(self._artists):
            if move.kind == "bid":
                showing.fate, showing.left_turn = "cleared", int(before["turn"])
            if move.kind == "bid" or slot == used:
                self._artists[slot] = self._deal_artist(after, slot)

    def _deal_sculpture(self, state: _State, slot: int) -> Showing | None:
        if state["sculptures"][slot] == NONE:
            return None
        card = self._deck.sculptures[state["sculptures"][slot]]
        self.cards.append(Showing("sculpture", card.id, card.name or card.id, int(state["turn"])))
        return self.cards[-1]

    def _deal_artist(self, state: _State, slot: int) -> Showing:
        artist = state["artists"][slot]
        card, bids = self._deck.artists[artist["card"]], int(artist["bidder"] != NONE)
        self.cards.append(Showing("artist", card.id, card.name, int(state["turn"]), bids=bids))
        return self.cards[-1]

    def _summary(self, end: Game, seed: int | None) -> GameRow:
        by_cards = any(each.sculptures == end.rules.sculptures_to_end for each in self.players)
        ending = CUT_OFF if not end.is_over else self.endings[0] if by_cards else MUSEUM
        museum, last = self._deck.museums[_state(end)["museum"]["card"]].id, self.turns[-1]
        return GameRow(seed, end.players, museum, ending, last.seat, last.turn + 1, last.round)


def _state(game: Game) -> _State:
    return packed(game).fields[0]


def _room(state: _State, seat: int, move: Move) -> Any:
    return state["seats"]["rooms"][seat, "AB".index(str(move.room))]


def _players(end: Game, names: tuple[str, ...] | None) -> list[PlayerRow]:
    shares, rows = packed(end).shares(ONLY_ROW)[0].tolist(), []
    for seat, score in enumerate(end.scores):
        player = _state(end)["seats"][seat]
        rows.append(
            PlayerRow(
                seat=seat,
                agent=names[seat] if names else None,
                win_share=shares[seat],
                score=score,
                card_points=score - end.rules.museum_points * int(player["museum_dice"]),
                sculptures=int(player["sculptures"]),
                museum_dice=int(player["museum_dice"]),
                bonus_left=int(player["bonus_dice"]),
            )
        )
    return rows


def appraise(log: GameLog, record: Record, judge: Judge) -> None:
    """Fill in each player's luck, and the worth of each claim, use and stored die.

    A thing's worth is its owner's chance of winning, less that chance in the position without it.
    """
    questions = [*_takings(log), *_stores(log)]
    if questions:
        real = judge.full_values(States.of(game for *_, game, _ in questions))
        poorer = [Game.from_dict(position, 0, deck=record.deck) for *_, position in questions]
        losses = real - judge.full_values(States.of(poorer))
        for (row, column, seat, *_), loss in zip(questions, losses, strict=True):
            setattr(row, column, round(float(loss[seat]), 5))

    total, log.luck_squares = np.zeros(len(log.players)), {"draws": 0.0, "rolls": 0.0}
    for luck in luck_along(record, judge.values):
        total += luck.change
        source = "draws" if isinstance(luck.outcome, str) else "rolls"
        log.luck_squares[source] += float(luck.change @ luck.change)
    for player in log.players:
        player.luck = round(float(total[player.seat]), 5)


def _takings(log: GameLog) -> Iterator[_Question]:
    for showing, game, move in log.takings:
        position, seat = game.to_dict(), game.current_player
        if not position["rolled"]:
            continue  # the dice set free would bring on the roll, which is another question
        if move.kind == "complete":
            position["players"][seat]["workrooms"][move.room] = {}
        else:
            position["artists"]["display"][move.slot]["bid"] = None
        yield showing, "worth", seat, game, position


def _stores(log: GameLog) -> Iterator[_Question]:
    for turn, game in log.stores:
        stored = turn.stored
        kept = {"storeroom_worth": [], "worth_1": stored[1:], "worth_2": stored[:1]}
        for column in list(kept)[: 1 + len(stored)]:
            position = game.to_dict()
            position["players"][turn.seat]["storeroom"] = kept[column]
            yield turn, column, turn.seat, game, position
