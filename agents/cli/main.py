"""The list of commands, and the one place where an error becomes a message."""

import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from cubist_env import CubistError
from cubist_env.messages import printable

from . import (
    analyse,
    check_bot,
    compare,
    deck,
    evaluate,
    exploit,
    export,
    play,
    review,
    study,
    tournament,
    train,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# The commands, in the order that --help shows them.
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(compare.compare)
app.command()(tournament.tournament)
app.command()(check_bot.check_bot)
app.command()(exploit.exploit)
app.command()(play.play)
app.command()(analyse.analyse)
app.command()(review.review)
app.command()(study.study)
app.command()(export.export)
app.add_typer(deck.app, name="deck")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cubist {version('cubist-env')}")
        raise typer.Exit


@app.callback()
def _cubist(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Play, train, judge and study Cubist, a dice game for 2 to 4 players."""


def main(args: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 2, and no traceback, if the input was at fault."""
    try:
        app(args, prog_name="cubist")
    except (CubistError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename is not None:
            message = f"{error.filename}: {error.strerror}"
        print("error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
        sys.exit(2)
