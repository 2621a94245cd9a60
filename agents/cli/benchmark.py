"""`cubist benchmark`."""

from pathlib import Path
from typing import Any

import click

from ..arena.options import BenchmarkOptions
from .flags import command, flags
from .output import json_flag, progress_bar, show


@command()
@click.argument("agents", nargs=-1, required=True, metavar="AGENT...")
@flags(BenchmarkOptions)
@json_flag("cubist-benchmark")
def benchmark(agents: tuple[str, ...], json: Path | None, **given: Any) -> None:
    """Play the fixed suite, and print a row for a table of results.

    Agents are named as for evaluate. Several are the seeds of one method.
    """
    from ..arena.benchmark import benchmark

    with progress_bar() as bar:
        given = {"workers": None, "progress": bar} | given
        result = benchmark(agents, **given)
    show(result, json)
