"""A few readable rules for each kind of decision, fitted to the judge's play and then priced.

An **option** is something that the mover can do as its line begins, such as one bid. A small tree
of questions sorts a kind's options by whether the judge takes them, and each leaf is a rule.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Game, Move, Record
from cubist_env.encoding.move_features import MOVE
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Flags, Floats
from cubist_env.packed import packed
from cubist_env.rules.state import CHOOSES, COPIES, GAINS, NONE
from cubist_env.seeds import hash_seed

from ...decisions import Chosen
from ...judges import Judge
from ...play.rollouts import Playouts
from ...play.workers import run_blocks
from ...results import Result
from ...stats import Estimate, mean
from ..analysis import read_line

MOST_GAMES = 2000  # that rules are fitted to
_RULES, _DEPTH = 5, 3  # for a kind, at most
_FEWEST = 400  # options of a kind. A rule covers a tenth of that, or a hundredth of them all.
_TRIALS = 12
_LINES = 60  # that the judge lists, of which one takes the option and one does not

ACTS = {
    "storing": "store a die",
    "bidding": "make a bid",
    "abandoning": "abandon a workroom",
    "museum": "put a bonus die in the museum",
}
#: Each thing that a rule can ask about: its words for a number, or for no and for yes.
_QUESTIONS: dict[str, str | tuple[str, str]] = {
    "round": "the round is {}",
    "won": "your cards are {}",
    "rival_won": "the most cards of a rival are {}",
    "lead": "your lead in points is {}",
    "tray": "the dice in your tray are {}",
    "bonus": "your bonus dice are {}",
    "value": "the value is {}",
    "edge": ("the value is 2 to 5", "the value is 1 or 6"),
    "alike": "the dice of that value in your tray are {}",
    "fits": ("that value adds to no sculpture of yours", "that value adds to a sculpture"),
    "cost": "the artist's cost is {}",
    "brings": ("the artist brings no die", "the artist brings a die"),
    "spent": "the bonus dice that it takes are {}",
    "outbids": ("it sends no rival's dice home", "it sends a rival's dice home"),
    "dice": "the dice in that workroom are {}",
    "dead": ("it can still become a card on display", "it can become no card on display"),
    "short": "the dice that it lacks for a card are {}",
    "missing": "the dice that the museum lacks are {}",
}


@dataclass(frozen=True)
class Advice(Result):
    """One rule of a study. The rules of a kind cover all its cases, and none overlap.

    Attributes:
        kind: "storing", "bidding", "abandoning" or "museum".
        when: Its conditions, in words.
        cases: How many times they all held.
        taken: The share of those in which the judge did it.
        gain: What doing it added to the chance of winning in rollouts, against the best line that
            does not. None if no position had a line each way.
        positions: How many were rolled out.
    """

    kind: str
    when: tuple[str, ...]
    cases: int
    taken: float
    gain: Estimate | None
    positions: int

    def __str__(self) -> str:
        act = ACTS[self.kind].capitalize() if self.taken >= 0.5 else f"Do not {ACTS[self.kind]}"
        return f"{act}{' if ' * bool(self.when)}{', and '.join(self.when)}."


class Case(NamedTuple):
    kind: str
    game: Game
    moves: frozenset[Move]  # any of which takes the option
    facts: dict[str, int]
    is_taken: bool


def cases_in(record: Record, judge: Judge) -> Iterator[Case]:
    """Those where the judge's line ends the turn, since after a draw it may still take them."""
    starts = [True, *(bool(outcomes) for _, outcomes in record.moves)]
    for game, is_start in zip(record.games(), starts, strict=True):
        if is_start and not game.is_over and packed(game).fields["rolled"][0]:
            line = Chosen.of(game := game.copy(0), judge.best_turns(game, 1)[0][0])
            for kind, moves, facts in () if line.goes_on else _options(game):
                yield Case(kind, game, moves, facts, not moves.isdisjoint(line.moves))


def _options(game: Game) -> Iterator[tuple[str, frozenset[Move], dict[str, int]]]:
    state, legal = packed(game).fields[0], game.legal_moves()
    seats, seat = state["seats"][: game.players], game.current_player
    own, rivals = seats[seat], np.delete(seats, seat)
    common = {
        "round": game.turn // game.players + 1,
        "won": own["sculptures"],
        "rival_won": rivals["sculptures"].max(),
        "lead": own["points"] - rivals["points"].max(),
        "tray": state["tray"].sum(),
        "bonus": own["bonus_dice"],
    }
    rooms = dict(zip("AB", own["rooms"], strict=True))
    builds = (move for move in game.legal_moves("sensible") if move.kind == "build")
    fitting = {move.value for move in builds if rooms[str(move.room)]["dice"]}

    def of_die(value: Any, **more: Any) -> dict[str, int]:
        die = {"edge": value in (1, 6), "alike": state["tray"][value], "fits": value in fitting}
        return common | die | more

    for value in range(1, 7):
        if state["tray"][value]:
            yield "storing", _KEEPING[value], of_die(value)
        if any(move.kind == "museum" and move.value == value for move in legal):
            yield "museum", _IN_MUSEUM[value], of_die(value, missing=state["museum"]["missing"])
    for move, row in zip(legal, game.move_features("legal").view(MOVE.record)[:, 0], strict=False):
        if move.kind == "bid":
            artist = game.deck.artists[state["artists"][move.slot]["card"]]
            facts = {"cost": artist.cost, "brings": row["effect"] - 1 in (GAINS, CHOOSES, COPIES)}
            facts |= {"spent": row["bonus_spent"], "outbids": row["outbids"], "value": move.value}
            yield "bidding", frozenset([move]), of_die(move.value) | facts
        elif move.kind == "abandon":
            room = rooms[str(move.room)]
            short = min((each for each in room["missing"] if each != NONE), default=12)
            facts = {"dice": room["dice"], "dead": short == 12, "short": short}
            yield "abandoning", frozenset([move]), common | facts


def _moves(kind: str, value: int) -> frozenset[Move]:
    named = (move for move in MOVES if move.kind == kind)
    return frozenset(m for m in named if m.value == value or str(m) == f"end {m.value} {value}")


_KEEPING, _IN_MUSEUM = ([_moves(kind, value) for value in range(7)] for kind in ("end", "museum"))


class _Leaf(NamedTuple):
    cases: Flags
    bounds: dict[str, tuple[float, float]]  # the least and the most, for each question asked
    depth: int


def _fit(cases: Sequence[Case]) -> list[_Leaf]:
    """Each step splits the leaf whose best question adds most to the likelihood."""
    taken, fewest = np.array([each.is_taken for each in cases]), max(_FEWEST, len(cases) / 10) / 10
    answers = {name: np.array([int(each.facts[name]) for each in cases]) for name in cases[0].facts}

    def loss(leaf: _Leaf) -> float:
        counts = np.bincount(taken[leaf.cases], minlength=2) + 0.5
        return float(-counts @ np.log(counts / counts.sum()))

    def splits(leaf: _Leaf) -> Iterator[list[_Leaf]]:
        for name, column in answers.items():
            least, most = leaf.bounds.get(name, (-np.inf, np.inf))
            for at in np.unique(column[leaf.cases])[:-1].tolist():
                sides = (column <= at, (least, at)), (column > at, (at + 1, most))
                parts = [
                    _Leaf(leaf.cases & side, leaf.bounds | {name: span}, leaf.depth + 1)
                    for side, span in sides
                ]
                if leaf.depth < _DEPTH and min(part.cases.sum() for part in parts) >= fewest:
                    yield parts

    leaves = [_Leaf(np.ones(len(cases), bool), {}, 0)]
    while len(leaves) < _RULES:
        gains = (
            (loss(leaf) - sum(map(loss, parts)), place, parts)
            for place, leaf in enumerate(leaves)
            for parts in splits(leaf)
        )
        gain, place, parts = max(gains, key=lambda each: each[0], default=(0, 0, []))
        if gain < np.log(len(cases)):  # no more than some question would gain by chance
            break
        leaves[place : place + 1] = parts
    return leaves


def _in_words(name: str, least: float, most: float) -> str:
    if not isinstance(words := _QUESTIONS[name], str):
        return words[least > 0]
    if least == -np.inf or most == np.inf:
        return words.format(f"{most} or less" if most < np.inf else f"{least} or more")
    return words.format(least if least == most else f"{least} to {most}")


def _gains(judge: Judge, cases: Sequence[Case]) -> Floats:
    """For each case that has a line either way, what the best that takes it won over the other."""
    gains = []
    for kind, game, moves, _, _ in cases:
        lines = [line for line, _ in judge.best_turns(game, _LINES)]
        if kind != "storing":  # the search may never have tried it
            lines.append(read_line(game, [min(moves.intersection(game.legal_moves()))], judge))
        taking = [line for line in lines if not moves.isdisjoint(line)]
        if len(both := taking[:1] + [line for line in lines if line not in taking][:1]) == 2:
            played = Playouts(judge=judge).play(game, both, hash_seed(game.key()), range(_TRIALS))
            gains.append(played.results.mean(axis=0) @ [1, -1])
    return np.array(gains)


def advise(cases: Sequence[Case], judge: Judge, options: Mapping[str, Any]) -> tuple[Advice, ...]:
    rules, samples, priced = [], [], options["priced"]
    for kind in ACTS:
        own = [each for each in cases if each.kind == kind]
        for leaf in _fit(own) if len(own) >= _FEWEST else ():
            covered = [own[place] for place in np.flatnonzero(leaf.cases)]
            when = tuple(_in_words(name, *span) for name, span in leaf.bounds.items())
            rules.append((kind, when, len(covered), np.mean([c.is_taken for c in covered]).item()))
            # Evenly spaced, so that few are from one game.
            samples.append(covered[:: max(len(covered) // priced, 1)][:priced])
    pool = {"workers": options["workers"], "executor": options["executor"]}
    work = partial(_gains, judge)
    found = run_blocks(work, samples, warm=lambda: work(samples[0][:1]), **pool)
    return tuple(
        Advice(*rule, mean(gains, 0.1) if len(gains) else None, len(gains))
        for rule, gains in zip(rules, found, strict=True)
    )
