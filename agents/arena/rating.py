"""`rate`: how much an agent gives away in a decision, by the rollouts of a fixed test set."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from cubist_env import CubistError, Move
from cubist_env.checks import plural, printable
from cubist_env.declared import part, settle
from cubist_env.envs.stepping import Lines
from cubist_env.formats.files import check_replaceable
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Floats, Ints

from ..bots.protocol import connected
from ..decisions import Chosen, after, differences, parting
from ..judges import as_judge
from ..play.conditions import Conditions, Entrant, bots_running, enter
from ..play.folders import claimed
from ..play.options import ClockOptions
from ..play.referee import (
    STAND_IN,
    Fixture,
    Forfeit,
    Referee,
    first_of_each_kind,
    stderr_lines,
    token_lines,
)
from ..play.rollouts import Playouts
from ..play.runner import Runner
from ..play.workers import run_blocks
from ..players.agent import HasValues, can, is_agent
from ..players.guided.search import line_keys
from ..registry import built_in
from ..reports.mistakes import Charged, KindCost, WorstPosition, add_costs, cost_rows, write_page
from ..results import Result, if_set, table_text, unwritten
from ..stats import Estimate, mean
from . import decision_set
from .decision_set import Decision, read_decisions
from .options import RateOptions

PAGE = "rating.html"
TRIALS = 12  # of a line that the set lacks. Their noise averages out over the decisions.
_BLOCK = 64  # decisions
_MEASURE = "loss a decision"


@dataclass(frozen=True)
class Rating(Result):
    """The result of `rate`.

    Attributes:
        name: The agent's name.
        loss: The chance of winning that it gave away in a decision, on average.
        decisions: How many it was asked.
        valued: How many of its lines were not among the set's, and were rolled out for it.
        forfeits: Each decision where it gave no legal line, which loses the whole chance. The
            decision's number is the `game`.
        kinds: The loss by kind of decision, the largest first. Forfeits are of no kind.
        worst: Its costliest decisions, the worst first.
        losses: (decisions,): the loss in each. It is below 0 where the agent's line won more.
        labels: What computed the set's labels, in words.
        against: The name of the agent given as `against`, or None.
        more: How much more this agent lost than that one, on the same decisions, or None.
        report: The page of its worst positions, or None with no `out`.
        tokens: How many it used, if it is a language model.
    """

    name: str
    loss: Estimate
    decisions: int
    valued: int
    forfeits: tuple[Forfeit, ...]
    kinds: tuple[KindCost, ...]
    worst: tuple[WorstPosition, ...]
    losses: Floats
    labels: str
    against: str | None = None
    more: Estimate | None = None
    report: Path | None = None
    tokens: int = 0

    FORMAT = "cubist-rating/1"
    WRITERS = {"report": unwritten, "tokens": if_set}

    def __str__(self) -> str:
        """The result as `cubist rate` prints it."""
        text = [*map(printable, _summary(self)), ""]
        text.append(table_text(cost_rows(self.kinds, _MEASURE), text_last=True))
        text += ["", printable(f"Its worst positions are in {self.report}")] * bool(self.report)
        return "\n".join(text)


def _summary(rating: Rating) -> Iterator[str]:
    yield f"{rating.name} lost {rating.loss:.2%} of a win in a decision, over {rating.decisions:,}."
    if rating.more is not None:
        yield f"That is {rating.more:+.2%} more than {rating.against}."
    yield f"Lines that the set lacks, and that were rolled out for it: {rating.valued:,}"
    yield from token_lines([(rating.name, rating.tokens)])
    for forfeit, count in first_of_each_kind(rating.forfeits):
        yield (
            f"It lost its whole chance in {plural(count, 'decision')} ({forfeit.cause}). First in "
            f"number {forfeit.game}: {forfeit.detail}"
        )
        yield from stderr_lines(forfeit)


class _Answer(NamedTuple):
    moves: tuple[Move, ...]
    loss: float
    is_valued: bool = False
    forfeit: Forfeit | None = None
    tokens: float = 0


def rate(agent: Any, **given: Unpack[RateOptions]) -> Rating:
    """Ask an agent for its line in each decision of the test set, and give its mean loss.

    The loss is what rollouts found the set's best line worth, less the same for the agent's.

    Args:
        agent: In any form that `evaluate` takes, or a judge.
    """
    options = settle(RateOptions, given)
    labels, decisions = read_decisions(decision_set.SHIPPED, options["decisions"])
    named = [agent] if options["against"] is None else [agent, options["against"]]
    entrant, *rivals = (_entrant(each, options["as_judge"]) for each in named)
    with claimed(out := options["out"]):
        if out is not None:
            check_replaceable(out / PAGE, "HTML")
        answers = _ask(entrant, decisions, options)
        losses = np.array([answer.loss for answer in answers])
        charges = [
            _charged(decision, answer)
            for decision, answer in zip(decisions, answers, strict=True)
            if answer.loss and answer.moves
        ]
        costs = add_costs(charges, np.ones(len(decisions)), options["top"])
        forfeits = tuple(answer.forfeit for answer in answers if answer.forfeit)
        valued = sum(answer.is_valued for answer in answers)
        found = len(decisions), valued, forfeits, costs.kinds, costs.worst, losses, labels
        tokens = round(sum(answer.tokens for answer in answers))
        rating = Rating(
            entrant.name, _mean(losses), *found, report=out and out / PAGE, tokens=tokens
        )
        for rival in rivals:
            more = losses - [answer.loss for answer in _ask(rival, decisions, options)]
            rating = replace(rating, against=rival.name, more=_mean(more))
        if rating.report is not None:
            method = f"A loss is the best line's share of wins less the played one's, by {labels}."
            words = {"summary": [*_summary(rating)], "method": method, "error": None}
            shown = rating.kinds, _MEASURE, rating.worst, ["--within", "0.02"]
            list(
                write_page(rating.report, *shown, words | {"title": f"The rating of {rating.name}"})
            )
    return rating


def _mean(losses: Floats) -> Estimate:
    return mean(losses, unit=0.1)


def _entrant(agent: Any, is_judge: bool) -> Entrant:
    if is_judge or (can(agent, HasValues) and not is_agent(agent)):
        judge: Any = as_judge(agent)
        return Entrant(judge.name, judge)
    return enter([agent])[0]


def _ask(entrant: Entrant, decisions: list[Decision], options: Mapping[str, Any]) -> list[_Answer]:
    conditions, answers = Conditions(seed=0, **part(ClockOptions, options)), list[_Answer]()
    blocks = [decisions[first : first + _BLOCK] for first in range(0, len(decisions), _BLOCK)]
    first = decisions[0]
    answering = run_blocks(
        partial(_answers, entrant, conditions),
        blocks,
        workers=options["workers"],
        executor=options["executor"],
        warm=lambda: Playouts(horizon=1).play(first.game, [first.lines[0].moves], 0, range(1)),
    )
    with bots_running([entrant], conditions), closing(answering):
        for block in answering:
            answers += block
            if all(forfeits := [answer.forfeit for answer in answers]) and forfeits[0]:
                what = f"{entrant.name} gave no line in its first {len(answers)} decisions"
                cause = printable(f"{what} ({forfeits[0].cause}): {forfeits[0].detail}")
                raise CubistError("\n".join([cause, *stderr_lines(forfeits[0])]))
            if options["progress"] is not None:
                options["progress"](len(answers), len(decisions))
    return answers


class _OneLine(Runner):
    """It notes each game's first line, and stops the game."""

    def __init__(self, noted: dict[int, tuple[Move, ...]], *arguments: Any) -> None:
        super().__init__(*arguments)
        self.noted = noted

    def ask(self, place: int, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        lines, lengths = self.whole_lines(place, games, seeds)
        for row, line, length in zip(games.tolist(), lines.tolist(), lengths, strict=True):
            self.noted[row] = tuple(MOVES[action] for action in line[: max(length, 0)])
        return lines, np.zeros_like(lengths)


def _answers(entrant: Entrant, conditions: Conditions, block: Sequence[Decision]) -> list[_Answer]:
    answers = {}
    for players in sorted({each.game.players for each in block}):
        asked = [each for each in block if each.game.players == players]
        games, names = [each.game for each in asked], [entrant.name, STAND_IN]
        fixtures = [
            Fixture(row, each.number, [int(s != each.game.current_player) for s in range(players)])
            for row, each in enumerate(asked)
        ]
        noted: dict[int, tuple[Move, ...]] = {}
        with connected([entrant.player, built_in(STAND_IN)], conditions.clock) as seated:
            runner = partial(_OneLine, noted)
            referee = Referee(seated, names, fixtures, conditions, games, runner).play()
        forfeits = {f.game: replace(f, game=asked[f.game].number) for f in referee.forfeits}
        for row, each in enumerate(asked):
            lost = _Answer((), each.lines[0].won, forfeit=forfeits.get(row))
            answer = lost if lost.forfeit else _priced(each, noted[row])
            answers[each.number] = answer._replace(tokens=referee.tokens[row].sum())
    return [answers[each.number] for each in block]


def _priced(decision: Decision, moves: tuple[Move, ...]) -> _Answer:
    number, game, lines = decision
    *keys, key = line_keys(game, [*(line.moves for line in lines), moves])
    if key in keys:
        return _Answer(moves, lines[0].won - lines[keys.index(key)].won)
    won = Playouts().play(game, [moves], number, range(TRIALS)).results.mean()
    return _Answer(moves, lines[0].won - float(won), is_valued=True)


def _charged(decision: Decision, answer: _Answer) -> Charged:
    (number, game, _), played, best = decision, answer.moves, decision.lines[0].moves
    ways = differences(Chosen.of(game, played), Chosen.of(game, best), "the best line")

    def position() -> WorstPosition:
        common = parting(played, best)
        shown, lines = after(game, played[:common]).copy(0), (played[common:], best[common:])
        return WorstPosition(shown, (*ways,), answer.loss, *lines, None, number, (*ways.values(),))

    return Charged(number, answer.loss, ways, position)
