"""The options that several commands share. A command gives the default: `seed: Seed = 0`."""

from typing import Annotated, Literal

import typer

from cubist_env.rules.options import OPTIONS, Rules, as_rules, parse_options

from .default_deck import shipped_by_default

_RULES = "Deck and rules"

DeckName = Annotated[
    str,
    typer.Option(
        "--deck",
        metavar="DECK",
        help="A deck file or a shipped deck.",
        callback=shipped_by_default,
        rich_help_panel=_RULES,
    ),
]
Neighbours = Annotated[
    Literal["all", "any"],
    typer.Option(
        "--neighbours",
        case_sensitive=False,
        help=OPTIONS["neighbours"].help,
        rich_help_panel=_RULES,
    ),
]
Mirrors = Annotated[
    bool,
    typer.Option(
        "--mirrors/--no-mirrors",
        help=OPTIONS["mirrors"].help,
        rich_help_panel=_RULES,
    ),
]
Rule = Annotated[
    list[str] | None,
    typer.Option(
        "--rule",
        metavar="NAME=VALUE",
        help="Change a rule; repeat for more. "
        + "; ".join(
            f"{name}={'|'.join(map(str, each.values)).lower()}{',...' * each.is_by_seat}"
            for name, each in OPTIONS.items()
        ),
        rich_help_panel=_RULES,
    ),
]
Players = Annotated[int, typer.Option("--players", min=2, max=4, help="Seats at the table.")]
Seed = Annotated[
    int,
    typer.Option(
        "--seed", min=0, max=2**63 - 1, metavar="N", help="The same seed gives the same result."
    ),
]
FreshSeed = Annotated[
    int | None,
    typer.Option(
        "--seed",
        min=0,
        max=2**63 - 1,
        metavar="N",
        help="The same seed gives the same result.",
        show_default="a fresh one",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", min=1, help="Processes that play games.", show_default="one a core"),
]
JudgeName = Annotated[
    str | None,
    typer.Option(
        "--judge",
        metavar="JUDGE",
        help="Who values positions: master, champion, weights or file.py:Class.",
        show_default="master",
    ),
]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Play on this Dask scheduler's workers."),
]


def rules_from(rule: list[str] | None, neighbours: str, mirrors: bool) -> Rules:
    return as_rules(parse_options(rule or ()), neighbours, mirrors)
