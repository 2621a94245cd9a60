"""`cubist analyse`, `review` and `study`."""

from pathlib import Path
from typing import Any

import click

from cubist_env import CubistError
from cubist_env.checks import whole_number
from cubist_env.declared import Option, options_of, whole
from cubist_env.formats.files import check_replaceable

from ..names import DEFAULT_JUDGE
from ..study.options import (
    MAX_TOP,
    TOP,
    AnalyseOptions,
    AppraisalOptions,
    FeedbackOptions,
    StudyOptions,
)
from .flags import AGENT_FORMS, PATH, command, flags, own_flag
from .output import json_flag, playing, progress_bar, show


@command(first=["deck", "against", "games", "players", "seed"], note=AGENT_FORMS)
@click.argument("agents", nargs=-1, metavar="[A [B [C [D]]]]")
@click.option("--out", metavar="DIR", help="Keep the study here.  [default: under runs/]")
@click.option("--records", metavar="DIR", help="Study these records, and play nothing.")
@flags(StudyOptions)
def study(agents: tuple[str, ...], out: Any, records: str | None, **given: Any) -> None:
    """Report on how a deck plays, or on what a change to it does.

    One agent takes every seat, and by default that is grandmaster. Several take one each.
    """
    from ..play.folders import next_folder
    from ..study.decks.studies import DEFAULT_AGENTS, study_games, study_records

    of_play = [name for name in given if name not in options_of(AppraisalOptions)]
    if records is not None and (agents or of_play):
        what = "an agent" if agents else options_of(StudyOptions)[of_play[0]].flag_of(of_play[0])
        raise CubistError(f"--records reads games that are over, so it does not take {what}")
    with playing(given | {"out": out or next_folder("study")}) as options:
        if records is None:
            result = study_games(agents or DEFAULT_AGENTS, **options)
        else:
            result = study_records(records, **options)
    print(result)


@command(first=["top", "lines", "playouts", "within", "seed"])
@click.argument("position", type=PATH)
@flags(AnalyseOptions)
@click.option("--deck", metavar="DECK", help="The position's deck file, if it has its own.")
@json_flag("cubist-analysis")
def analyse(position: Path, deck: str | None, json: Path | None, **given: Any) -> None:
    """Show the best turns in a position, with their chances of winning.

    POSITION is a JSON file, such as the table saves.
    """
    from rich.console import Console

    from cubist_env import Game
    from cubist_env.render.text import draw

    from ..study.analysis import analyse

    game = Game.load(position, deck=deck)
    if game.is_over:
        raise CubistError(f"{position}: the game is over, so there is no turn to analyse")
    with playing(given) as options:
        options["progress"](0, None, "Analysing")
        result = analyse(game, **options)
    picture = draw(game.to_dict(), game.deck, color=Console().color_system is not None)
    show(result, json, f"{picture}\n\n{result}")


@command(first=["agents", "top", "judge", "json"])
@click.argument("record", metavar="RECORD|DIR", type=PATH)
@own_flag("top", Option(TOP, whole(0), "How many of the costliest turns or positions to show."))
@flags(FeedbackOptions, without=["top"])
@json_flag()
def review(record: Path, top: int, json: Path | None, **given: Any) -> None:
    """Show what each turn of a game cost, or why a folder's players lose.

    RECORD is a game's .jsonl file. For a folder of records, each player gets a page: its cost by
    kind of decision, and positions that show it. The same command again reviews only the records
    that are new. All flags but --top, --judge and --json are for a folder.
    """
    from cubist_env.seeds import hash_seed

    if json is not None:
        check_replaceable(json, "cubist-feedback" if record.is_dir() else "cubist-review")
    if not record.is_dir():
        return _review_game(record, top, json, **given)

    from ..study import review_records

    whole_number("--top", top, 0, MAX_TOP)  # a single game has no such limit
    out = f"runs/review-{hash_seed(str(record.resolve())) % 16**6:06x}"
    with playing({"out": out, "top": top} | given) as options:
        result = review_records(record, **options)
    show(result, json)


def _review_game(path: Path, top: int, json: Path | None, judge: Any = None, **others: Any) -> None:
    from cubist_env import Record

    from ..judges import as_judge
    from ..play.compiling import compiling_ahead
    from ..study.review import review

    for name in others:
        flag = options_of(FeedbackOptions)[name].flag_of(name)
        raise CubistError(f"{path}: no such folder, and {flag} is for a folder of records")
    with compiling_ahead(*[DEFAULT_JUDGE] * (judge is None)), progress_bar() as bar:
        record, judge = Record.load(path), as_judge(judge)
        bar(0, None, "Reviewing")
        try:
            result = review(record, judge=judge)
        except CubistError as error:
            raise CubistError(f"{path}: {error}") from None
    show(result, json, result.text(top))
