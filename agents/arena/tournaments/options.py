"""The options of `tournament`. It imports little, since `--help` reads it."""

from collections.abc import Callable
from typing import Annotated, Any

from cubist_env.checks import CubistError, quote
from cubist_env.declared import CHECKED_IN_USE, Check, Option, whole

from ...play.options import FOLDER, MAX_GAMES, Folder, MatchOptions

Announce = Callable[[str], object]


def _announce(name: str, value: Any) -> Announce:
    if value is not None and not callable(value):
        raise CubistError(f"{name} must be a function of a sentence, not {quote(value)}")
    return value or (lambda _: None)


_ENTRIES = "A folder in which each file or subfolder is one more entrant, named for it."
_GAUNTLET = "Play only the tables of this entrant, or of this new agent."
_OUT = (
    "A folder for the games, results.json, results.csv and report.html. Games that are there are "
    "played again only if an entrant has changed, and their seed is the default. It is refused if "
    "another setting has changed. A command's default is under runs/."
)
_ANNOUNCE = (
    "Called before the games with each sentence on who cannot start, and on which tables are to "
    "be played and why. Pass `print` to see them."
)


class TournamentOptions(MatchOptions, total=False):
    entries: Annotated[Folder | None, Option(None, FOLDER, _ENTRIES, metavar="DIR")]
    gauntlet: Annotated[Any, Option(None, CHECKED_IN_USE, _GAUNTLET, metavar="AGENT")]
    players: Annotated[int, Option(2, whole(2, 4), "The seats at each table.")]
    games: Annotated[int, Option(200, whole(1, MAX_GAMES), "Games to play at each table.")]
    out: Annotated[Folder | None, Option(None, FOLDER, _OUT, metavar="DIR")]
    announce: Annotated[Announce | None, Option(None, Check(_announce), _ANNOUNCE, flag="")]
