"""The progress bar of the commands that train."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cubist_env.checks import printable

if TYPE_CHECKING:
    from ..learning.run_folder import History


class TrainingBar:
    """A progress bar, with a line for each point of the learning curve."""

    def __init__(self) -> None:
        from rich import progress

        self._progress = progress.Progress(
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.description}", markup=False),
            transient=True,
        )
        self._task = self._progress.add_task("starting", total=1)
        self._run: Path | None = None
        self._points = self._steps = 0
        self.folder: Path | None = None  # the one to resume

    def __enter__(self) -> "TrainingBar":
        self._progress.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._progress.stop()

    def print(self, text: str) -> None:
        self._progress.console.print(printable(text), markup=False, highlight=False, soft_wrap=True)

    def show(self, progress: float, history: "History") -> None:
        if history.folder != self._run:
            self._run, self._points, self._steps = history.folder, 0, history.steps
            if history.series:
                self.print(f"{history.folder}:")
        self.folder, status = history.series or history.folder, f"{history.steps:,} steps"
        for point in history.curve[self._points :]:
            self.print(
                f"{point.minutes:6.1f} min {point.steps:>12,} steps   wins {point.win_rate:4.0%} "
                f"({point.low:.0%} to {point.high:.0%}) of {point.games} against {history.opponent}"
            )
        if (asked := history.steps_asked) and self._steps < asked < history.steps:
            self.print(
                f"--steps {asked:,} was rounded up by {history.steps - asked:,}, to "
                f"{history.steps:,}, since a run ends with a whole round."
            )
        self._points, self._steps = len(history.curve), history.steps
        if history.curve:
            status += f", wins {history.curve[-1].win_rate:.0%}"
        self._progress.update(self._task, completed=progress, description=printable(status))
