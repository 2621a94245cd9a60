"""`cubist review`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cubist_env import CubistError, Rules
from cubist_env.checks import printable
from cubist_env.formats.files import check_replaceable

from .judging import (
    Out,
    print_judge,
    print_table,
    progress_bar,
    written_first,
)
from .options import Cluster, JudgeName, Workers

if TYPE_CHECKING:
    from ..arena.tournaments.ladder import Ladder
    from ..study.feedback.costs import Feedback
    from ..study.review import Review

WithFeedback = Annotated[
    bool, typer.Option("--feedback", help="Then review each entrant's games, for a page each.")
]
FeedbackGames = Annotated[
    int, typer.Option("--feedback-games", min=1, help="How many of each entrant's to review.")
]


def review(
    record: Annotated[
        Path, typer.Argument(metavar="RECORD|DIR", help="A game's record, or a folder of them.")
    ],
    top: Annotated[
        int, typer.Option(min=0, help="How many of the costliest turns or positions to show.")
    ] = 5,
    judge: JudgeName = None,
    json_file: Annotated[
        Path | None,
        typer.Option(
            "--json",
            metavar="FILE",
            dir_okay=False,
            writable=True,
            readable=False,
            help="Also write the results here.",
        ),
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(min=1, help="Review a sample of so many for each player.", show_default="all"),
    ] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Leave out a folder's files that cannot be reviewed.")
    ] = False,
    out: Out = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Go through a game, for its luck and what each turn cost, or a folder, for why players lose.

    For a folder, each player gets a page: its cost by kind of decision, and its worst positions.
    The same command again reviews only the records that are new.
    """
    if json_file is not None:
        check_replaceable(json_file, "cubist-feedback" if record.is_dir() else "cubist-review")
    if not record.is_dir():
        for_folders = {"--games": games, "--out": out, "--workers": workers, "--cluster": cluster}
        for name, value in (for_folders | {"--skip-bad": skip_bad or None}).items():
            if value is not None:
                raise CubistError(
                    f"{record}: no such folder, and {name} is for a folder of records"
                )
        return _review_game(record, top, judge, json_file)

    from cubist_env.seeds import hash_seed

    out = out or Path(f"runs/review-{hash_seed(str(record.resolve())) % 16**6:06x}")
    result = _review_all(
        [record],
        cluster,
        out=out,
        games=games,
        top=top,
        judge=judge,
        skip_bad=skip_bad,
        workers=workers,
    )
    with written_first(json_file, result.to_dict()):
        _print_players(result)
        _print_reviewed(result)


def feedback_records(
    feedback: bool, judge: str | None, out: Path, records: Path | None, rules: Rules, players: int
) -> Path | None:
    """Where a tournament keeps its records. A bad judge is refused now, and not after the games."""
    from ..judges import as_judge

    if not feedback:
        if judge is not None:
            raise CubistError("--judge is for --feedback")
        return records
    if objection := as_judge(judge).objection(rules, players):
        raise CubistError(f"--feedback: {objection}")
    return records or out / "records"


def review_entrants(out: Path, ladder: "Ladder", cluster: str | None, **options: Any) -> None:
    """Write the feedback of the tournament in `out`. The options are those of `review_records`."""
    from ..arena import records_of
    from ..play.forfeits import first_of_each_kind
    from ..play.text import stderr_lines

    names = {name for table in ladder.tables for name in table}
    files = sorted({path for name in names for path in records_of(out, name)})
    errors = {
        name: f"It could not take part: {error}" for name, error in ladder.cannot_start.items()
    }
    for forfeit, count in first_of_each_kind(ladder.forfeits):
        earlier = [errors[forfeit.agent], ""] if forfeit.agent in errors else []
        errors[forfeit.agent] = "\n".join(
            [*earlier, forfeit.describe(count), *stderr_lines(forfeit)]
        )
    if files or errors:
        # One entrant's endless game must not cost the others their pages.
        options |= {"out": out / "feedback", "errors": errors, "skip_bad": True}
        _print_reviewed(_review_all(files, cluster, **options))


def _review_all(records: list[Path], cluster: str | None, **options: Any) -> "Feedback":
    from ..play.cluster import connect
    from ..study.feedback.reviews import review_records

    with connect(cluster) as executor, progress_bar() as show:
        return review_records(records, executor=executor, progress=show, **options)


def _print_players(result: "Feedback") -> None:
    from ..study.feedback.pages import cost_rows, summary

    for player in result.players:
        lines = [*(player.error or "").splitlines(), *summary(player)]
        print(printable(player.name), *(f"  {printable(line)}" for line in lines), sep="\n")
        if player.kinds:
            print_table(cost_rows(player))
        print()


def _print_reviewed(result: "Feedback") -> None:
    reused = f", of which {result.reused:,} in an earlier run" if result.reused else ""
    print(printable(f"Games reviewed by {result.judge}: {result.games:,}{reused}"))
    if result.left_out:
        print(printable(f"Files left out: {len(result.left_out):,}, such as {result.left_out[0]}"))
    print(printable(f"Each player's page is listed in {result.report}"))


def _review_game(record: Path, top: int, judge: str | None, json_file: Path | None) -> None:
    from rich.console import Console

    from cubist_env import Record

    from ..judges import as_judge
    from ..study import review as study

    loaded, chosen = Record.load(record), as_judge(judge)
    try:
        with Console().status("Reviewing"):
            result = study.review(loaded, judge=chosen)
    except CubistError as error:
        raise CubistError(f"{record}: {error}") from None
    with written_first(json_file, result.to_dict()):
        _print_review(result, top)


def _print_review(result: "Review", top: int) -> None:
    from rich.console import Console

    from ..study.review import BLUNDER

    console = Console(markup=False, highlight=False, emoji=False)
    console.print("Each seat's chance after its roll, and the mover's luck and cost", style="bold")
    print_table([*_turns(result)], text_last=True)
    console.print("\nHow each seat's chance got from start to end", style="bold")
    print_table([*_accounts(result)], text_last=True)
    print_judge(result.judge, result.warning)
    if result.forfeited:
        print("A seat forfeited this game, and greedy made any later moves of that seat.")
    if result.cut_off:
        print("The game was cut off and decided by score. The last chances are of playing on.")
    elif not result.finished:
        print("The game stopped before its end, so the last chances are estimates.")
    if costliest := result.costliest(top):
        console.print("\nThe costliest turns", style="bold")
    for turn in costliest:
        verdict = ", a blunder" if turn.cost >= BLUNDER else ""
        print(f"Turn {turn.number}, seat {turn.seat}: cost {turn.cost:.1%}{verdict}")
        for mistake in turn.mistakes:
            print(f"  played  {_line(mistake.played)}\n  better  {_line(mistake.better)}")


def _turns(result: "Review") -> Iterator[list[str]]:
    seats = (f"seat {seat}" for seat in range(len(result.names)))
    yield ["turn", "seat", *seats, "luck", "cost", "moves"]
    for turn in result.turns:
        yield [
            str(turn.number),
            str(turn.seat),
            *(f"{chance:.0%}" for chance in result.chances[turn.index]),
            f"{turn.luck[turn.seat]:+z.1%}",
            f"{turn.cost:.1%}" if turn.cost else "",
            _line(turn.moves),
        ]


def _accounts(result: "Review") -> Iterator[list[str]]:
    yield ["seat", "start", "luck", "own turns", "gifts", "drift", "end", "relative cost", "player"]
    for seat, (name, account) in enumerate(zip(result.names, result.accounts, strict=True)):
        changes = account.luck, -account.cost, account.gifts, account.drift
        yield [
            str(seat),
            f"{account.start:.1%}",
            *(f"{change:+z.1%}" for change in changes),
            f"{account.end:.1%}",
            f"{account.relative_cost:.1%}",
            name,
        ]


def _line(moves: Iterable[object]) -> str:
    return "; ".join(map(str, moves))
