"""Kinds of decision, and which of them set two lines apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # `--help` reads the kinds
    from cubist_env import Game, Move, Record

#: Each kind's name in results, and its words in a table or a sentence.
DECISIONS = {
    "building": "building",
    "storing": "storing",
    "abandoning": "abandoning",
    "bidding": "bidding",
    "effects": "artists' effects",
    "museum": "the museum",
    "ending": "ending the game",
}
_OF_MOVE = {
    **dict.fromkeys(("build", "complete"), "building"),
    **dict.fromkeys(("use", "gain", "remove", "lift", "adjust", "copy"), "effects"),
    "end": "storing",
    "abandon": "abandoning",
    "bid": "bidding",
    "museum": "museum",
}
# What is counted in a line, with its kind and its words. A kind is told by its first that differs.
_ACTS = {
    "complete": ("building", "claimed a card"),
    "build": ("building", "built"),
    "store": ("storing", "stored"),
    "abandon": ("abandoning", "abandoned"),
    "bid": ("bidding", "bid"),
    "use": ("effects", "used an artist"),
    "museum": ("museum", "built in the museum"),
    "finish": ("ending", "ended the game"),
}
# Nearly every turn builds and ends, so only these tell one plan from another.
_OCCASIONAL = ("abandon", "bid", "use", "museum", "finish")
_AFTER_A_DRAW = ("bid", "use", "museum")


class Chosen(NamedTuple):
    """A line, and whether the game is over after it."""

    moves: Sequence[Move]
    is_last: bool

    @staticmethod
    def of(game: Game, moves: Sequence[Move]) -> Chosen:
        return Chosen(moves, after(game, moves).is_over)

    @property
    def goes_on(self) -> bool:
        return not self.is_last and self.moves[-1].kind != "end"


def line_text(moves: Iterable[Move]) -> str:
    return "; ".join(map(str, moves))


def after(game: Game, line: Iterable[Move]) -> Game:
    """A fixed seed decides any roll or draw."""
    game = game.copy(seed=0)
    for move in line:
        game.play(move)
    return game


def line_starts(record: Record) -> list[Game]:
    """The first position, and each that follows a roll or a draw."""
    starts = [True, *(bool(outcomes) for _, outcomes in record.moves)]
    return [game for game, is_start in zip(record.games(), starts, strict=True) if is_start]


def parting(one: Sequence[Move], other: Sequence[Move]) -> int:
    """How many moves two lines begin with in common. Each keeps at least one of its own."""
    pairs = zip(one[:-1], other[:-1], strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)) - 1)


def differences(yours: Chosen, better: Chosen, whose: str = "the judge") -> dict[str, str]:
    """The kinds of decision in which two lines from one position differ, and in words which way.

    Two lines often part at a `build` that only prepares for what really sets them apart, so that
    is looked for first. A turn that abandons in order to bid has two kinds, since one position
    cannot tell which of them the player overlooks.
    """
    ours, theirs = _acts(yours), _acts(better)
    apart = {act for act in _OCCASIONAL if ours[act] != theirs[act]}
    if yours.goes_on != better.goes_on:  # the line that stops at a draw may do these afterwards
        short, whole = (ours, theirs) if yours.goes_on else (theirs, ours)
        apart -= {act for act in _AFTER_A_DRAW if short[act] < whole[act]}
    if theirs["store"] and not ours["store"] and yours.moves[-1].kind == "end":
        apart.add("store")
    kinds = {_ACTS[act][0] for act in apart}
    if not kinds:
        first = parting(yours.moves, better.moves)
        mine, other = (_first_kind(line, first) for line in (yours, better))
        kinds = {mine if other == "storing" else other}
    return {kind: _way(kind, ours, theirs, whose) for kind in DECISIONS if kind in kinds}


def _acts(line: Chosen) -> Counter[str]:
    last = line.moves[-1]
    stored = str(last).count(" ") * (last.kind == "end")
    return Counter(
        [move.kind for move in line.moves] + ["store"] * stored + ["finish"] * line.is_last
    )


def _first_kind(line: Chosen, first: int) -> str:
    """A `fix` has none: it only chooses the die for a later move."""
    while line.moves[first].kind == "fix" and first + 1 < len(line.moves):
        first += 1
    if line.is_last and first + 1 == len(line.moves):
        return "ending"
    is_lifted = first and line.moves[first - 1].kind == "lift"
    return "effects" if is_lifted else _OF_MOVE.get(line.moves[first].kind, "building")


def _way(kind: str, ours: Counter[str], theirs: Counter[str], whose: str) -> str:
    for act, (its_kind, did) in _ACTS.items():
        if its_kind == kind and ours[act] != theirs[act]:
            more, less = ("you", whose) if ours[act] > theirs[act] else (whose, "you")
            if ours[act] and theirs[act]:
                return f"{more} {did} more than {less}"
            return f"{more} {did} and {less} did not"
    did = [did for its_kind, did in _ACTS.values() if its_kind == kind][-1]
    return f"you {did} differently from {whose}"
