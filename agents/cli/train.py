"""`cubist train`."""

from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cubist_env import CubistError
from cubist_env.checks import printable, quote

from ..learning.hyperparameters import DECLARED, Declared, Hyperparameters
from .options import Cluster, DeckName, Mirrors, Neighbours, Rule, Seed, rules_from
from .training_bar import TrainingBar

if TYPE_CHECKING:
    from ..learning import TrainConfig

# All else about a resumed run is in its folder.
_WITH_RESUME = {"resume", "out", "minutes", "steps", "cluster"}


def train(
    context: typer.Context,
    method: Annotated[
        Literal["ppo", "value", "master"],
        typer.Option(case_sensitive=False, help="A policy, a value network, or both for master."),
    ] = "ppo",
    minutes: Annotated[
        float | None, typer.Option(help="How long to train.", show_default="10")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="Or for how many steps, rounded up to the end of a round.")
    ] = None,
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
        str | None,
        typer.Option(
            metavar="WEIGHTS",
            help="Begin from a file, ppo, champion, master or, for master, POLICY+VALUE.",
        ),
    ] = None,
    check_against: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT",
            help="The learning curve's opponent.",
            show_default="the first of --opponents, or planner",
        ),
    ] = None,
    seed: Seed = 0,
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", help="Make N runs, from --seed on, and draw their mean curve."),
    ] = None,
    device: Annotated[str, typer.Option(help="Torch's device, such as cuda.")] = "cpu",
    workers: Annotated[
        int | None, typer.Option(min=1, help="Threads.", show_default="one a core")
    ] = None,
    cluster: Cluster = None,
    deck: DeckName = "standard",
    neighbours: Neighbours = "all",
    mirrors: Mirrors = False,
    rule: Rule = None,
    **hyperparameters: Any,
) -> None:
    """Train an opponent.

    A round is one cycle of playing and then learning, of about a second.
    """
    from .. import learning
    from ..learning.config import runs_of
    from ..play.cluster import connect

    settings = {name: value for name, value in context.params.items() if name != "resume"}
    del settings["cluster"], settings["rule"]
    league = hyperparameters["league_agents"]
    settings |= {
        "players": [int(size) if size.strip().isdecimal() else size for size in players.split(",")],
        "opponents": opponents or (),
        "rules": rules_from(rule, neighbours, mirrors) if rule else None,
        "teacher": None if _is_none(teacher) else teacher,
        "league_agents": [name for name in league if not _is_none(name)] if league else None,
    }
    if not is_given(context, "teacher"):
        del settings["teacher"]
    config = _resumed(context, out, settings) if resume else learning.TrainConfig(**settings)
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
    saved, rival = printable(str(path)), "builtin:" * Path("planner").exists() + "planner"
    if runs := " ".join(printable(str(run.out)) for run in runs_of(config, path)):
        print(f"Saved the runs and their curve in {saved}. To measure: cubist benchmark {runs}")
    else:
        print(f"Saved {saved}. To measure it: cubist evaluate {saved} {rival}")


def is_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _is_none(name: str) -> bool:
    return name.strip().lower() == "none"


def _resumed(context: typer.Context, out: Path | None, settings: dict[str, Any]) -> "TrainConfig":
    """The command that began a run may be given again with --resume, but may change nothing."""
    from ..learning.config import as_config, curve_opponent, rules_of
    from ..learning.training import stored_config

    if out is None:
        raise CubistError("--resume needs --out, the folder of the run")
    stored = stored_config(out)
    given = [
        "rules" if name == "rule" else name
        for name in context.params
        if is_given(context, name) and name not in _WITH_RESUME
    ]
    asked = as_config({"method": stored.method} | {name: settings[name] for name in given})
    old, new = (
        each.to_dict() | {"rules": rules_of(each), "check_against": curve_opponent(each)}
        for each in (stored, asked)
    )
    changes = [
        "its deck has other cards or another name"
        if name == "deck"
        else f"its {name} is {quote(old.get(name))}, not {quote(new[name])}"
        for name in sorted(given)
        if old.get(name) != new[name]
    ]
    if changes:
        raise CubistError(f"a resumed run keeps its settings: {'; '.join(changes)}")
    return stored


def _flag(name: str, declared: Declared) -> Parameter:
    kind: Any = declared.kind
    text, metavar = declared.help, {int: "N", float: "X", tuple: "AGENT"}.get(kind)
    shown = {
        method: " ".join(value) if kind is tuple else str(value)
        for method, value in declared.defaults.items()
    }
    if kind is tuple:
        kind, text = list[str], f"{text} Repeat for more, or give none."
    elif kind is str:
        kind = Literal[declared.limits]
    else:
        text += " From {:,} to {:,}.".format(*declared.limits)
    is_shared = len(set(shown.values())) == 1
    option = typer.Option(
        help=text,
        metavar=metavar,
        case_sensitive=False,
        rich_help_panel=declared.group,
        show_default=shown.popitem()[1] if is_shared else ", ".join(map(" ".join, shown.items())),
    )
    default = getattr(Hyperparameters, name)
    annotation = Annotated[kind | None, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _with_hyperparameter_flags(command: Any) -> None:
    """Typer reads a command's signature, so put a parameter for each in place of the `**`."""
    *own, _ = signature(command).parameters.values()
    parameters = [*own, *(_flag(name, declared) for name, declared in DECLARED.items())]
    command.__signature__ = Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}


_with_hyperparameter_flags(train)
