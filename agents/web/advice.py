"""The judge's hint and review, in the page's terms."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from cubist_env import Game, Record

from ..judges import Judge
from ..registry import built_in
from ..study.analysis import analyse
from ..study.review import BLUNDER, review
from .endings import forfeits_in, is_stopped, shares
from .menu import RIVAL
from .words import line_in_words

COSTLIEST = 3  # turns of each seat

_TERMS = {
    "here": "The seat's chance of winning in the position on show, as the judge sees it.",
    "luck": "What all the rolls and draws of the game added to that chance, or took from it.",
    "given away": "The sum of what its mistakes cost. A chance can be won back and given away "
    "again, so this can pass 100%.",
    "mistake": "Moves that left a lower chance than the judge's better ones. Its cost is the "
    "difference. A card drawn in a turn brings a new decision, so a turn can hold several.",
    "blunder": f"A mistake that costs {BLUNDER:.0%} or more.",
}


def warm_up(judge: Judge) -> None:
    """Load or compile the search now, so that the page never waits for it."""
    game = Game(2, seed=0)
    hint_view(game, judge)
    for name in (RIVAL, "planner"):
        built_in(name, 0).act(game)


def hint_view(game: Game, judge: Judge) -> dict[str, Any]:
    warning: str | None
    if judge.objection(game.rules, game.players, game.turn) and not game.is_over:
        moves, chance = judge.best_turns(game, 1)[0][0], None
        warning = f"{judge.name} never trained under these rules, so it gives no chance."
    else:
        analysis = analyse(game, top=1, judge=judge)
        moves, chance, warning = analysis.lines[0].moves, analysis.lines[0].chance, analysis.warning
    return {
        "judge": judge.name,
        "moves": [str(move) for move in moves],
        "words": line_in_words(game, moves),
        "chance": chance,
        "warning": warning,
    }


def review_view(record: Record, players: Sequence[str], judge: Judge) -> dict[str, Any]:
    """`players` says who made each move."""
    start = Game.from_dict(record.start, 0, deck=record.deck)
    if objection := judge.objection(start.rules, start.players, start.turn):
        return {"judge": judge.name, "objection": f"There is no review: {objection}."}
    judged = review(record, judge=judge)
    ranked, seats = judged.costliest(len(judged.turns)), range(len(judged.names))
    worst = [
        (turn, mistake)
        for seat in seats
        for turn in [turn for turn in ranked if turn.seat == seat][:COSTLIEST]
        for mistake in turn.mistakes
    ]
    worst.sort(key=lambda pair: -pair[0].cost)
    wanted = {len(record.moves), *(mistake.index for _, mistake in worst)}
    games = {i: game for i, game in enumerate(record.games()) if i in wanted}
    chances, last = judged.chances.round(4).tolist(), games[len(record.moves)]
    forfeits = forfeits_in(record.notes, len(seats))
    if last.is_over or record.cut_off or is_stopped(forfeits, len(seats)):
        chances[-1] = shares(last, forfeits)
    return {
        "judge": judge.name,
        "chances": chances,
        "turns": [turn.index for turn in judged.turns],
        "accounts": [asdict(account) for account in judged.accounts],
        "forfeited": bool(forfeits),
        "terms": _TERMS,
        "warning": judged.warning,
        "costliest": [
            {
                "seat": turn.seat,
                "player": players[mistake.index],
                "round": turn.number // len(seats) + 1,
                "index": mistake.index,
                "cost": mistake.cost,
                "blunder": mistake.cost >= BLUNDER,
                "played": line_in_words(games[mistake.index], mistake.played),
                "better": line_in_words(games[mistake.index], mistake.better),
                "moves": [str(move) for move in mistake.better],
            }
            for turn, mistake in worst
        ],
    }
