"""The judge's hint and review, in the page's terms."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from cubist_env import Game, Record

from ..judges import Judge
from ..registry import make
from ..study.analysis import analyse
from ..study.review import BLUNDER, review
from .words import line_in_words

COSTLIEST = 6


def warm_up(judge: Judge) -> None:
    """Load or compile the search now, so that the page never waits for it."""
    game = Game(2, seed=0)
    hint_view(game, judge)
    for name in ("champion", "planner"):
        make(name).act(game)


def hint_view(game: Game, judge: Judge) -> dict[str, Any]:
    best = analyse(game, top=1, judge=judge).lines[0]
    return {
        "judge": judge.name,
        "moves": [str(move) for move in best.moves],
        "words": line_in_words(game, best.moves),
        "chance": best.chance,
    }


def review_view(record: Record, judge: Judge) -> dict[str, Any]:
    judged = review(record, judge=judge)
    worst = [
        (turn, max(turn.mistakes, key=lambda mistake: mistake.cost))
        for turn in judged.costliest(COSTLIEST)
    ]
    wanted = {mistake.index for _, mistake in worst}
    games = {i: game for i, game in enumerate(record.games()) if i in wanted}
    return {
        "judge": judge.name,
        "chances": judged.chances.round(4).tolist(),
        "turns": [turn.index for turn in judged.turns],
        "accounts": [asdict(account) for account in judged.accounts],
        "costliest": [
            {
                "seat": turn.seat,
                "round": turn.number // len(judged.names) + 1,
                "index": mistake.index,
                "cost": turn.cost,
                "blunder": turn.cost >= BLUNDER,
                "played": line_in_words(games[mistake.index], mistake.played),
                "better": line_in_words(games[mistake.index], mistake.better),
            }
            for turn, mistake in worst
        ],
    }
