"""`cubist train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cubist_env import CubistError
from cubist_env.messages import printable

from .options import Cluster, DeckName, Mirrors, Neighbours, Rule, Seed, rules_from
from .training_bar import TrainingBar

# All else about a resumed run is in its folder.
_WITH_RESUME = {"resume", "out", "minutes", "steps", "cluster"}


def train(
    context: typer.Context,
    method: Annotated[
        Literal["ppo", "value"],
        typer.Option(case_sensitive=False, help="A policy, or a value network for the search."),
    ] = "ppo",
    minutes: Annotated[
        float | None, typer.Option(help="How long to train.", show_default="10")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Or for how many steps.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder.", show_default="runs/run-N"),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    players: Annotated[
        str, typer.Option(metavar="N[,N]", help="Table sizes, such as 2,3,4.")
    ] = "2",
    opponents: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT", help="Whom ppo plays; repeat for more.", show_default="a league"
        ),
    ] = None,
    teacher: Annotated[
        str, typer.Option(metavar="AGENT", help="Whom ppo imitates at first, or none.")
    ] = "planner",
    start: Annotated[
        str | None, typer.Option(metavar="WEIGHTS", help="Begin from a file, ppo or champion.")
    ] = None,
    generated_decks: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of games on generated decks.")
    ] = 0.0,
    width: Annotated[int | None, typer.Option(help="Units in the first hidden layer.")] = None,
    check_games: Annotated[int, typer.Option(help="Games for each point of the curve.")] = 200,
    seed: Seed = 0,
    device: Annotated[str, typer.Option(help="Torch's device, such as cuda.")] = "cpu",
    workers: Annotated[
        int | None, typer.Option(min=1, help="Threads.", show_default="one a core")
    ] = None,
    cluster: Cluster = None,
    deck: DeckName = "standard",
    neighbours: Neighbours = "all",
    mirrors: Mirrors = False,
    rule: Rule = None,
) -> None:
    """Train an opponent."""
    from .. import learning
    from ..arena.cluster import connect

    if resume:
        _check_resume(context, out)
    else:
        settings = {name: value for name, value in context.params.items() if name != "resume"}
        del settings["cluster"], settings["rule"]
        settings |= {
            "players": [
                int(size) if size.strip().isdecimal() else size for size in players.split(",")
            ],
            "opponents": opponents or (),
            "rules": rules_from(rule, neighbours, mirrors) if rule else None,
            "teacher": None if teacher.strip().lower() == "none" else teacher,
        }
        config = learning.TrainConfig(**settings)
    with connect(cluster) as executor, TrainingBar() as bar:
        try:
            if resume:
                path = learning.resume(
                    out or "", minutes=minutes, steps=steps, executor=executor, report=bar.show
                )
            else:
                path = learning.train(config, executor=executor, report=bar.show)
        except KeyboardInterrupt:
            if bar.folder:
                bar.print(f"Stopped. To go on: cubist train --resume --out {bar.folder}")
            raise typer.Exit(130) from None
    saved = printable(str(path))
    print(f"Saved {saved}. To measure it: cubist evaluate {saved} planner")


def _check_resume(context: typer.Context, out: Path | None) -> None:
    if out is None:
        raise CubistError("--resume needs --out, the folder of the run")
    for name in sorted(context.params.keys() - _WITH_RESUME):
        source = context.get_parameter_source(name)
        if source and source.name == "COMMANDLINE":
            flag = "--" + name.replace("_", "-")
            raise CubistError(f"a resumed run keeps its settings, so it takes no {flag}")
