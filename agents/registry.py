"""`make`: from a name, as `names.py` reads it, to an agent."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from cubist_env import CubistError
from cubist_env.checks import one_of, quote, suggest, whole_number
from cubist_env.formats.files import parse_json, read_text
from cubist_env.rules.options import ALWAYS_WRITTEN, PUBLISHED, as_rules
from cubist_env.seeds import as_seed

from .bots.classes import made_by
from .bots.seats import find_bot
from .extras import require
from .names import (
    AGENT_OPTIONS,
    EVERY_ROUND,
    PRESETS,
    RUN_WEIGHTS,
    AgentName,
    in_rounds,
    parse,
    parse_class,
)
from .networks.grandmaster_features import GRANDMASTER_SEAT
from .networks.weights import EVERY_RULE, KINDS, MAX_BYTES, Weights, seen_in
from .players.agent import Agent, is_agent
from .players.builtin import DENIALS, Builtin, ByRound
from .players.guided.dial import RATINGS, dialled
from .players.guided.master import GuidedSettings, Master
from .players.guided.search_with import ModelSearch
from .players.policy import Policy
from .players.random import Random
from .players.scored.champion import Champion, SearchSettings
from .players.scored.planner import Planner, style_weights

NAMES = tuple(PRESETS)
SHIPPED = Path(__file__).with_name("networks")
_SHOWN_TO_MASTER = {"neighbours=all", "neighbours=any", "mirrors=false", "mirrors=true"}


def make(
    name: str | os.PathLike[str] | Agent | Callable[..., Agent], seed: int | None = 0
) -> Agent:
    """Make an agent. A name or an option that fits none is a `CubistError`.

    Args:
        name: One of these:

            - A built-in agent's name, such as `"master"`. If the current folder has an agent of
              that name too, write `"builtin:master"` or `"./master"`.
            - The path of a weights file, or of a training run's folder. If another user trained
              it on a network of their own, name the class too: `"RUN,network=mine.py:MyNet"`.
            - `"bot.py:Class"` or `"module:Class"`, for a Python bot. If it imports a module of
              the same name as another bot's, it plays from a process of its own.
            - `"cmd:node bot.js"`, for a program that speaks the bot protocol.
            - `"llm:MODEL,url=URL"`, for a language model behind a chat endpoint.
            - `"sb3:model.zip"`, for a MaskablePPO model. The file is unpickled, which can run any
              code in it. The model itself may be given too.
            - A class or a function that makes an agent. An agent itself is returned as it is.

            Options may follow a built-in name, or a path given as a string:
            `"champion,budget=300,deny=artists"` or `"master,budget=0,temperature=1"`. Those after
            a Python bot, as in `"bot.py:Bot,depth=3"`, are keyword arguments of its class.
        seed: The seed of the agent's own randomness, or None for a fresh one. A class or a
            function is given it if it has a parameter `seed`.

    Returns:
        The agent. For a built-in one or a program, `act(game)` gives its move.
    """
    if hasattr(name, "predict") and not is_agent(name) and not callable(name):
        return _sb3().as_agent(name)
    if not isinstance(name, str | bytes | os.PathLike):
        if not is_agent(name) and not callable(name):
            raise CubistError(f"an agent is made from a class, a name or a path, not {quote(name)}")
        return made_by(name, as_seed(seed))
    return make_named(parse(name), seed)


def make_named(name: AgentName, seed: int | None = 0) -> Any:
    if name.is_bot:
        return made_by(find_bot(name, seed := as_seed(seed)), seed)
    if name.kind == "sb3":
        return _sb3().load(name)
    if name.kind == "weights":
        _check_is_weights(name)
        weights = _load(name.target)
        return _assemble(weights.kind, weights, name.text, seed, name.options())
    name.check_unambiguous()
    family, source, settings = PRESETS[one_of("a built-in agent", name.target, NAMES)]
    made_of = shipped_weights(name.target) if family in KINDS else source
    if "rating" in (given := name.options()) and name.target == "grandmaster":
        if given.keys() & {"budget", "temperature", "depth"}:
            raise CubistError(f"{name}: a rating sets the budget, the temperature and the depth")
        rating = whole_number("rating", given.pop("rating"), RATINGS[0], RATINGS[-1])
        settings = {**settings, **dialled(rating)}
    return _assemble(family, made_of, name.text, seed, given, **settings)


def _sb3() -> Any:
    require("train")
    from .players import sb3  # late, since torch is slow to import and optional

    return sb3


def built_in(name: str, seed: int | None = 0) -> Any:
    """A built-in agent with its options, whatever the current folder holds."""
    return make(f"builtin:{name}", seed)


def from_weights(
    weights: Weights, name: str, budget: int | None = None, **settings: Any
) -> Builtin | ModelSearch:
    """The agent of weights that are in no file."""
    given = {} if budget is None else {"budget": budget}
    return _assemble(weights.kind, weights, name, 0, given, **settings)


def _assemble(
    family: str, source: Any, name: str, seed: int | None, given: Mapping[str, Any], **settings: Any
) -> Builtin | ModelSearch:
    """An agent from its style or its weights. The options that were given replace its settings."""
    denials = [in_rounds("deny", each, DENIALS) for each in given.get("deny", ())]
    if any(rounds != EVERY_ROUND for _, rounds in denials):
        firsts = sorted({1, *(end for _, rounds in denials for end in (rounds.start, rounds.stop))})
        parts = {n: {**given, "deny": [part for part, at in denials if n in at]} for n in firsts}
        made = {n: _assemble(family, source, name, seed, parts[n], **settings) for n in firsts}
        return ByRound(name, seed, made)
    given, is_users = dict(given), family == "network"
    family, named = ("master", given.pop("network", None)) if is_users else (family, None)
    for key, value in given.items():
        if one_of("an agent's option", key, [*AGENT_OPTIONS, "deny"]) != "deny":
            if family not in AGENT_OPTIONS[key]:
                takers = (n for n, each in PRESETS.items() if each.family in AGENT_OPTIONS[key])
                whom = ", ".join(takers) or (
                    "grandmaster" if key == "rating" else "a run of your own network"
                )
                raise CubistError(f"{name}: it takes no {key}, which is for {whom}")
            settings[key] = AGENT_OPTIONS[key][family].read(key, value)
    if settings.pop("quantised", False):
        source = source.quantised()
    common = name, seed, [part for part, _ in denials]
    if is_users:
        require("train")
        from .bots.modules import Model  # late, as in `_sb3`

        model = Model.of(source, name, named and str(named))
        search = ModelSearch(model, GuidedSettings(**settings), seed, list(common[2]))
        search.name, search.known_rules = name, source.rules
        return search
    match family:
        case "random":
            return Random(*common)
        case "greedy" | "planner":
            return Planner(*common, style_weights(source), **settings)
        case "policy":
            return Policy(*common, source.network(), **settings)
        case "value":
            agent: Builtin = Champion(*common, source.network(), SearchSettings(**settings))
        case _:
            agent = Master(*common, source, GuidedSettings(**settings))
    agent.known_rules = _known_rules(source)
    return agent


def _known_rules(weights: Weights) -> frozenset[str]:
    """No training teaches a value network an option that its features do not show."""
    inputs = weights.part("value").tensors["layers.0.weight"].shape[1]
    if EVERY_RULE not in weights.rules or inputs == GRANDMASTER_SEAT.size:
        return weights.rules
    return weights.rules - {EVERY_RULE} | _SHOWN_TO_MASTER


def _check_is_weights(name: AgentName) -> None:
    """Say what was probably meant by a name that is of no other kind, and is not weights."""
    path, suffix = name.target, os.path.splitext(name.target)[1].lower()
    if suffix == ".py" and not os.path.isdir(path):
        raise CubistError(f"{path}: name the bot's class too, as {path}:MyBot")
    if suffix in (".js", ".mjs", ".cjs") and not os.path.isdir(path):
        word = f'"{path}"' if re.search(r"[\s']", path) else path
        raise CubistError(f"{path}: name the program that runs it too, as cmd:node {word}")
    if name.is_path or os.path.exists(path) or suffix in (".safetensors", ".zip"):
        return
    if ":" in os.path.splitdrive(name.text)[1]:
        parse_class(name.text)  # which says what a bot's name looks like
    hint = suggest(path, NAMES) or f"; the built-in ones are {', '.join(NAMES)}"
    raise CubistError(f"there is no agent or file {quote(path)}{hint}")


@cache
def shipped_weights(name: str) -> Weights:
    return Weights.load(SHIPPED / f"{PRESETS[name].source}.safetensors")


def find_weights(given: str | os.PathLike[str]) -> Weights:
    """The weights of a built-in agent, of a file, or the last of a run's folder."""
    name = parse(given)
    preset = PRESETS.get(name.target) if name.kind == "builtin" and not name.tail else None
    if preset is None or preset.family not in KINDS:
        return _load(given)
    name.check_unambiguous()
    return shipped_weights(name.target)


def _load(path: str | os.PathLike[str]) -> Weights:
    weights = Weights.load(path := os.path.join(path, RUN_WEIGHTS) if os.path.isdir(path) else path)
    if weights.rules == seen_in(PUBLISHED):  # as all of version 1 do, whose runs keep their rules
        with suppress(CubistError):
            config = Path(path).with_name("config.json")
            run = parse_json(read_text(config, MAX_BYTES), str(config))
            if isinstance(run, dict) and str(run.get("format")).startswith("cubist-run/"):
                beside = as_rules({name: run[name] for name in ALWAYS_WRITTEN if name in run})
                met = seen_in(beside) | seen_in(as_rules(run.get("rules")))
                return replace(weights, rules=weights.rules | met)
    return weights
