"""`cubist study`."""

from typing import Any

import click

from cubist_env import CubistError
from cubist_env.declared import options_of

from ..study.options import AppraisalOptions, StudyOptions
from .flags import command, flags
from .output import progress_bar


@command()
@click.argument("agents", nargs=-1, metavar="[A [B [C [D]]]]")
@click.option("--out", metavar="DIR", help="Keep the study here.  [default: under runs/]")
@click.option("--records", metavar="DIR", help="Study these records, and play nothing.")
@flags(StudyOptions)
def study(agents: tuple[str, ...], out: Any, records: str | None, **given: Any) -> None:
    """Report on how a deck plays, or on what a change to it does.

    One agent takes every seat, and by default that is master. Several take one each. An agent is a
    built-in name, a weights file, module:Class, file.py:Class or cmd:PROGRAM.
    """
    from ..play.folders import next_folder
    from ..study.decks.studies import DEFAULT_AGENTS, study_games, study_records

    of_play = [name for name in given if name not in options_of(AppraisalOptions)]
    if records is not None and (agents or of_play):
        what = "an agent" if agents else options_of(StudyOptions)[of_play[0]].flag_of(of_play[0])
        raise CubistError(f"--records reads games that are over, so it does not take {what}")
    with progress_bar() as bar:
        given = {"out": out or next_folder("study"), "workers": None, "progress": bar} | given
        if records is None:
            result = study_games(agents or DEFAULT_AGENTS, **given)
        else:
            result = study_records(records, **given)
    print(result)
