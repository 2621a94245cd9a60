"""A few readable rules for each kind of decision, fitted to the judge's play and then priced.

An **option** is something that the mover can do, such as one bid. A kind's rules are a decision
list: each says when to take an option, and the last is for all other cases.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Game, Move, Record
from cubist_env.encoding.move_features import MOVE
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Flags, Floats
from cubist_env.packed import packed
from cubist_env.rules.actions import PLACE_OF
from cubist_env.rules.state import NONE
from cubist_env.seeds import hash_seed

from ...decisions import Chosen, after, line_starts
from ...judges import Judge
from ...play.rollouts import Playouts
from ...play.workers import run_blocks
from ...results import Result
from ...stats import Estimate, mean
from ...words import listed
from ..analysis import read_line

MOST_GAMES = 2000  # that rules are fitted to
_RULES, _CONDITIONS = 3, 4  # for a kind and for a rule, at most
_FEWEST = 400  # options of a kind
_BEAM = 30
_TRIALS = 12
_LINES = 60  # that the judge lists, of which one takes the option and one does not

ACTS = {
    "storing": "store a die",
    "bidding": "make a bid",
    "abandoning": "abandon a workroom",
    "museum": "put a bonus die in the museum",
}
_HOW_OFTEN = "do not {}", "only sometimes {}", "{}"
#: What a rule can ask about: the words for a number, or for no and for yes.
_QUESTIONS: dict[str, str | tuple[str, str]] = {
    "round": "the round is {}",
    "won": "the number of your cards is {}",
    "rival_won": "the rival with most cards has {}",
    "lead": "your score less the best rival's is {}",
    "tray": "your tray has {} dice",
    "bonus": "you have {} bonus dice",
    "empty": "you have {} empty workrooms",
    "unfit": "your tray has {} dice that no sculpture of yours takes",
    "value": "the value is {}",
    "edge": ("the value is 2 to 5", "the value is 1 or 6"),
    "alike": "your tray has {} of that value",
    "fits": ("that value fits no sculpture of yours", "that value fits a sculpture of yours"),
    "near": "building it would leave its sculpture {} dice short",
    "better": "{} other values in your tray would bring a sculpture nearer",
    "cost": "the artist costs {}",
    "brings": ("the artist brings no die", "the artist brings a die"),
    "spent": "it takes {} bonus dice",
    "left": "it leaves you {} dice",
    "outbids": ("it sends no rival's dice home", "it sends a rival's dice home"),
    "dice": "that workroom has {} dice",
    "short": "it lacks {} dice for any card",
    "dead": ("it can become a card on display", "it can become no card on display"),
    "pair": ("your tray has no two dice that go together", "two dice in your tray go together"),
    "missing": "the museum lacks {} dice",
    "faces": "that bonus die has {} faces",
}
_FAR = 12  # dice short, where no card fits


@dataclass(frozen=True)
class Advice(Result):
    """One rule of a study. Of a kind's rules, the first whose conditions all hold applies.

    Attributes:
        kind: "storing", "bidding", "abandoning" or "museum".
        when: Its conditions, in words. The last rule of a kind has none.
        cases: How many times it applied.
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
        act = _HOW_OFTEN[bisect((0.2, 0.5), self.taken)].format(ACTS[self.kind])
        return f"{act.capitalize()} if {listed(self.when)}." if self.when else f"By default, {act}."


class Case(NamedTuple):
    kind: str
    game: Game
    moves: frozenset[Move]  # any of which takes the option
    facts: dict[str, Any]  # numbers, by question
    is_taken: bool


def cases_in(record: Record, judge: Judge) -> Iterator[Case]:
    """Those where the judge's line ends the turn, since after a draw it may still take them.

    Each line is looked at once, before a move that is picked at random.
    """
    for game in line_starts(record):
        if game.is_over or not packed(game).fields["rolled"][0]:
            continue
        if Chosen.of(game, line := judge.best_turns(game, 1)[0][0]).goes_on:
            continue
        made = game.key()[0] % len(line)
        position = after(game, line[:made]).copy(0)
        for kind, moves, facts in _options(position):
            if kind != "storing" or line[-1].kind == "end":
                yield Case(kind, position, moves, facts, not moves.isdisjoint(line[made:]))


def _options(game: Game) -> Iterator[tuple[str, frozenset[Move], dict[str, Any]]]:
    state, legal = packed(game).fields[0], game.legal_moves()
    seats, tray = state["seats"][: game.players], state["tray"]
    own, rivals = seats[game.current_player], np.delete(seats, game.current_player)
    common = {
        "round": game.turn // game.players + 1,
        "won": own["sculptures"],
        "rival_won": rivals["sculptures"].max(),
        "lead": own["points"] - rivals["points"].max(),
        "tray": tray.sum(),
        "bonus": own["bonus_dice"],
        "empty": sum(own["rooms"]["dice"] == 0),
    }
    rooms, near = dict(zip("AB", own["rooms"], strict=True)), [_FAR] * 7
    for move in legal:
        if move.kind == "build" and (room := rooms[str(move.room)])["dice"]:
            fitting = room["missing"][room["growth"] >> PLACE_OF[move] & 1 != 0] - 1
            near[move.value or 0] = fitting.min(initial=near[move.value or 0])

    common["unfit"] = tray[:7] @ (np.array(near) == _FAR)

    def of_die(value: Any) -> dict[str, Any]:
        die = {"edge": value in (1, 6), "alike": tray[value], "fits": near[value] < _FAR}
        return common | die

    for value in range(1, 7):
        if tray[value]:
            better = sum(near[other] < near[value] for other in np.flatnonzero(tray[:7]))
            facts = {"near": near[value], "better": better}
            yield "storing", _KEEPING[value], of_die(value) | facts
        if not _IN_MUSEUM[value].isdisjoint(legal):
            faces = next(int(die).bit_count() for die in own["bonus"] if die >> value & 1)
            facts = {"missing": state["museum"]["missing"], "faces": faces}
            yield "museum", _IN_MUSEUM[value], of_die(value) | facts
    for move, row in zip(legal, game.move_features("legal").view(MOVE.record)[:, 0], strict=False):
        if move.kind == "bid":
            artist = game.deck.artists[state["artists"][move.slot]["card"]]
            facts = {"cost": artist.cost, "brings": artist.effect in ("gain", "choose", "copy")}
            facts |= {"spent": row["bonus_spent"], "outbids": row["outbids"], "left": row["held"]}
            yield "bidding", frozenset([move]), of_die(move.value) | facts | {"value": move.value}
        elif move.kind == "abandon":
            room, pair = rooms[str(move.room)], tray.max() > 1 or (tray[1:] * tray[:-1]).any()
            short = room["missing"][room["missing"] != NONE].min(initial=_FAR)
            facts = {"dice": room["dice"], "dead": short == _FAR, "short": short, "pair": pair}
            yield "abandoning", frozenset([move]), common | facts


def _moves(kind: str, value: int) -> frozenset[Move]:
    named = (move for move in MOVES if move.kind == kind)
    return frozenset(m for m in named if m.value == value or str(m) == f"end {m.value} {value}")


_KEEPING, _IN_MUSEUM = ([_moves(kind, value) for value in range(7)] for kind in ("end", "museum"))


def _fit(cases: Sequence[Case]) -> Iterator[tuple[tuple[str, ...], Flags]]:
    """Each rule's conditions and cases. A beam search finds the one that puts most cases right."""
    words, holds = zip(*_conditions(cases), strict=True)
    table, left = np.array(holds, np.float32), np.ones(len(cases), bool)
    # The rules are for the rarer choice. Several options often share it, so a quarter will do.
    is_rare = np.array([each.is_taken for each in cases])
    is_rare ^= is_rare.mean() > 0.5
    signs = (is_rare - np.clip(2 * is_rare.mean(), 0.25, 0.5)).astype(np.float32)
    price = np.sqrt(is_rare.sum()) / 5  # of a condition, which might gain so much by chance
    for _ in range(_RULES):
        beam: list[tuple[int, ...]] = [()]
        best, most = beam[0], 0.0
        for length in range(1, _CONDITIONS + 1):
            covered = np.array([table[[*rule]].prod(axis=0) * left for rule in beam])
            gains, taken = (covered * signs) @ table.T, (covered * is_rare) @ table.T
            if (gain := gains.max() - price * length) > most:
                place, more = divmod(int(gains.argmax()), len(table))
                best, most = (*beam[place], more), gain
            # A rule that is still mostly wrong may be mended by its next condition.
            ranked = np.argsort(-(gains + taken), axis=None, kind="stable")[: 3 * _BEAM]
            longer = ({*beam[at // len(table)], at % len(table)} for at in ranked.tolist())
            beam = [*dict.fromkeys(tuple(sorted(rule)) for rule in longer)][:_BEAM]
        if not best:
            break
        yield tuple(words[at] for at in best), (own := left & table[[*best]].all(axis=0))
        left = left & ~own
    if left.any():
        yield (), left


def _conditions(cases: Sequence[Case]) -> Iterator[tuple[str, Flags]]:
    for name in cases[0].facts:
        column, words = np.array([int(each.facts[name]) for each in cases]), _QUESTIONS[name]
        for low, high in pairwise(np.unique(column).tolist()):
            bounds = f"at most {low}" if low else "0", f"at least {high}"
            said = words if isinstance(words, tuple) else (_worded(words, at) for at in bounds)
            if high < _FAR or name in ("round", "lead"):
                yield from zip(said, (column <= low, column >= high), strict=True)


def _worded(question: str, bound: str) -> str:
    if bound.endswith(" 1"):
        question = re.sub("(workroom|value|face)s", r"\1", question.replace("dice", "die"))
    return question.format(bound)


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
        for when, applies in _fit(own) if len(own) >= _FEWEST else ():
            covered = list(compress(own, applies))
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
