"""The list of commands, and the one place where an error becomes a message."""

import errno
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from typing import Any, TextIO

import click

from cubist_env import CubistError
from cubist_env.checks import printable

from . import arena, bots, compile, deck, export, learning, play, study, text

_COMMANDS = [  # in the order that --help shows them
    play.play,
    learning.train,
    arena.evaluate,
    arena.compare,
    arena.rate,
    arena.tournament,
    arena.benchmark,
    bots.check_bot,
    learning.exploit,
    study.analyse,
    study.review,
    study.study,
    text.puzzles,
    deck.app,
    bots.bot,
    export.export,
    compile.compile_all,
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)  # click's own status is 1, which is a verdict of `compare`


@click.group(
    cls=_Commands,
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="cubist-env", message="cubist %(version)s")
def app() -> None:
    """Play, train, judge and study Cubist, a dice game for 2 to 4 players."""


class _Output:
    """A stream that never stops a command: it outlasts its reader, and takes any character."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        with self._unless_closed():
            self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        with self._unless_closed():
            self._stream.flush()

    @contextmanager
    def _unless_closed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python flushes what is left as it exits, and would then fail again.
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's
                raise


def _tell(kind: str, message: object, *_: Any) -> None:
    print(f"{kind}:", "\n".join(map(printable, str(message).split("\n"))), file=sys.stderr)


def main(args: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 2, and no traceback, if the input was at fault."""
    out: Any = _Output(sys.stdout or io.StringIO())
    err: Any = _Output(sys.stderr or io.StringIO())
    with redirect_stdout(out), redirect_stderr(err), warnings.catch_warnings():
        warnings.showwarning = partial(_tell, "warning")
        try:
            try:
                app(args, prog_name="cubist")
            finally:
                out.flush()
        except (CubistError, OSError) as error:
            message = str(error)
            if isinstance(error, OSError) and error.filename is not None:
                message = f"{error.filename}: {error.strerror}"
            _tell("error", message)
            sys.exit(2)
