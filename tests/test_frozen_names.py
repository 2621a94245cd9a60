"""The public names, signatures and flags. A line that is lost or changed needs an upgrade step."""

import dataclasses
import inspect
import re
import sys
from functools import cached_property
from importlib import import_module
from types import SimpleNamespace
from typing import Any, get_args, get_type_hints

import pytest

from cubist_agents.arena import Conditions
from cubist_agents.cli.main import app
from cubist_agents.play.options import ConditionOptions
from cubist_agents.registry import NAMES
from cubist_env.declared import options_of
from cubist_env.formats.decks import SHIPPED

MODULES = [
    "cubist_env",
    "cubist_env.cubist_v0",
    "cubist_env.render.text",
    "cubist_env.render.svg",
    "cubist_env.render.pixels",
    "cubist_agents",
    "cubist_agents.arena",
    "cubist_agents.study",
    "cubist_agents.learning",
    "cubist_agents.text",
]
# What `gymnasium.make`, `make_vec` and `make` give, and what the one-seat envs share.
# Of these only the named members are public; none named means all.
UNEXPORTED = {
    "cubist_agents.solo.env:CubistEnv": (),
    "cubist_agents.solo.vector:CubistVectorEnv": (),
    "cubist_agents.solitaire.env:SolitaireEnv": ("__init__", "action_costs"),
    "cubist_agents.solitaire.env:SolitaireVectorEnv": ("__init__", "action_costs"),
    "cubist_agents.solo.games:SoloGames": ("__init__",),
    "cubist_agents:Builtin": ("act", "act_batch", "plan_batch", "seeded"),
    "cubist_agents:Policy": ("priors",),
    "cubist_agents:Champion": ("values", "best_turns"),
}
# Results are made and printed by these, which users have no need to call.
INTERNAL = {
    *("Conditions.clock", "Conditions.describe", "Conditions.but", "Conditions.of"),
    *("Master.lines", "ModelSearch.lines", "States.__init__", "Conditions.__init__"),
    *("Estimate.within", "Evaluation.side_by_side", "Forfeit.describe"),
    *("Ladder.of", "Move.__init__", "Study.__init__"),
}


def signature(function):
    """With its declared options, and with no annotations, which a caller cannot depend on."""
    bare = []
    for name, each in inspect.signature(function).parameters.items():
        if each.kind is each.VAR_KEYWORD and each.annotation not in ("Any", Any, each.empty):
            owner = function.__init__ if inspect.isclass(function) else function
            hint = get_type_hints(
                SimpleNamespace(__annotations__={name: each.annotation}), owner.__globals__
            )[name]
            for key, option in sorted(options_of(get_args(hint)[0]).items()):
                bare.append(inspect.Parameter(key, each.KEYWORD_ONLY, default=option.default))
        elif name != "self":
            bare.append(each.replace(annotation=each.empty))
    return str(inspect.Signature(bare))


def is_ours(value):
    return getattr(value, "__module__", "").startswith("cubist_")


def classes_in(annotation, owner):
    """Our classes that an annotation names."""
    home = vars(sys.modules[owner.__module__])
    named = (home.get(word) for word in re.findall(r"\w+", str(annotation)))
    return [each for each in named if inspect.isclass(each) and is_ours(each)]


def members(kind, only=()):
    """Each public member's line, and the classes that it hands out."""
    if dataclasses.is_dataclass(kind):
        for field in dataclasses.fields(kind):
            if not field.name.startswith("_"):
                yield field.name, classes_in(field.type, kind)
    if kind is Conditions:
        yield from ((name, []) for name in ("positions", *options_of(ConditionOptions)))
    for name, member in inspect.getmembers_static(kind):
        if name not in only if only else name.startswith("_"):
            continue
        if f"{kind.__name__}.{name}" in INTERNAL:
            continue
        if isinstance(member, property | cached_property):
            function, line = getattr(member, "fget", None) or member.func, name
        elif inspect.isroutine(function := getattr(kind, name, None)) and is_ours(function):
            line = name + signature(function)
        else:
            continue
        if is_ours(function):
            yield line, classes_in(function.__annotations__.get("return"), function)


def public_names(modules, unexported):
    """The exports, and then the results that they hand out, however indirectly."""
    classes = {}
    for module in map(import_module, modules):
        for name in module.__all__:
            value = getattr(module, name)
            callable_here = inspect.isfunction(value) or (
                inspect.isclass(value)
                and is_ours(value.__init__)
                and f"{name}.__init__" not in INTERNAL
            )
            yield f"{module.__name__}.{name}{signature(value) if callable_here else ''}"
            if inspect.isclass(value):
                classes[value] = ()
            elif inspect.isfunction(value):
                classes |= dict.fromkeys(classes_in(value.__annotations__.get("return"), value), ())
    for place, only in unexported.items():
        module, name = place.split(":")
        classes[kind := getattr(import_module(module), name)] = only
        if not only:
            yield f"{name}{signature(kind)}"
    waiting, lines = list(classes), []
    while waiting:
        kind = waiting.pop()
        for line, results in members(kind, classes[kind]):
            lines.append(f"{kind.__name__}.{line}")
            waiting += [each for each in dict.fromkeys(results) if each not in classes]
            classes = dict.fromkeys(results, ()) | classes
    yield from sorted(set(lines))


def flags(command, words):
    yield " ".join(words)
    for each in sorted(command.params, key=lambda each: each.opts * each.opts[0].startswith("-")):
        declared = getattr(each, "declared", None)
        choices = "|".join(
            declared.check.choices if declared else getattr(each.type, "choices", ())
        )
        default = declared.default if declared else each.to_info_dict()["default"]
        facts = [
            " ".join(each.opts + each.secondary_opts),
            choices,
            "..." if each.multiple or each.nargs == -1 else "",
            "(required)" if each.required else f"= {default}",
        ]
        yield "    " + " ".join(filter(None, facts))
    for name, below in sorted(getattr(command, "commands", {}).items()):
        yield from flags(below, [*words, name])


def test_the_python_names_and_signatures_are_as_released(frozen):
    frozen("names.txt", public_names(MODULES, UNEXPORTED))


@pytest.mark.trainers
def test_the_openspiel_names_and_parameters_are_as_released(frozen):
    lines = list(public_names(["cubist_agents.openspiel"], {}))
    parameters = import_module("pyspiel").load_game("python_cubist").get_parameters()
    frozen(
        "openspiel.txt", lines + [f"{key} = {value}" for key, value in sorted(parameters.items())]
    )


def test_the_commands_flags_agents_and_decks_are_as_released(frozen):
    named = [f"agent {name}" for name in sorted(NAMES)] + [f"deck {name}" for name in SHIPPED]
    frozen("commands.txt", [*flags(app, ["cubist"]), *named])
