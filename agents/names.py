"""The one parser of an agent's name: `[LABEL=][KIND:]TARGET[,OPTION=VALUE...]`.

A new prefix, built-in agent or option is a line in a table here. `registry.py` makes the agent.
"""

import ast
import os
import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from platformdirs import user_data_dir

from cubist_env.checks import CubistError, flag, one_of, quote
from cubist_env.declared import CHECKED_IN_USE, Check, real, whole

Kind = Literal["builtin", "weights", "class", "program", "sb3", "llm"]
PREFIXES: dict[str, Kind] = {"builtin": "builtin", "cmd": "program", "sb3": "sb3", "llm": "llm"}


class Preset(NamedTuple):
    family: str  # how it plays: a script, or a kind of weights
    source: str = ""  # a style of the planner's, or a file of shipped weights
    settings: Mapping[str, Any] = {}


PRESETS = {
    "random": Preset("random"),
    "greedy": Preset("greedy", "planner", {"budget": 0}),
    "planner": Preset("planner", "planner", {"budget": 500}),
    "first-planner": Preset("planner", "first-planner", {"budget": 500}),
    "stronger-planner": Preset("planner", "stronger-planner", {"budget": 500}),
    "museum-planner": Preset("planner", "museum-planner", {"budget": 1500}),
    "ppo": Preset("policy", "ppo"),
    "champion": Preset("value", "champion"),
    # The levels for people are the champion's network with less search and more misjudgement.
    "hard": Preset("value", "champion", {"budget": 600}),
    "medium": Preset("value", "champion", {"budget": 100, "noise": 0.08}),
    "easy": Preset("value", "champion", {"budget": 50, "noise": 0.17}),
    "master": Preset("master", "master"),
    "grandmaster": Preset(
        "master", "grandmaster", {"quantised": True, "prune": True, "budget": 220}
    ),
}

#: The families that take each option, and their checks. Every family also takes `deny`.
AGENT_OPTIONS: dict[str, dict[str, Check]] = {
    "budget": {"planner": whole(1, 100_000), "value": whole(1, 10**7), "master": CHECKED_IN_USE},
    "temperature": {"master": CHECKED_IN_USE, "policy": real(0, 100)},
    "rating": {},  # only for grandmaster
    "depth": {"master": CHECKED_IN_USE},
    "prune": {"master": Check(flag)},
    "quantised": dict.fromkeys(("policy", "value", "master"), Check(flag)),
    "network": {},  # only for the weights of a user's own module, which take master's options too
}

DEFAULT_JUDGE = "grandmaster"
EVERY_ROUND = range(1, 2**63 - 1)
RUN_WEIGHTS = "policy.safetensors"  # the last weights in a run's folder
NETWORK_LABEL = re.compile(r"\w{1,60}@[0-9a-f]{16}")  # of a user's module, as modules.py keeps it
_MAX_COMMAS = 100  # in a path
_LABELLED = re.compile(r"([^=,:/\\]+)=(.+)")
_CLASS = re.compile(r"((?:.+?\.py|[\w.]+):[\w.]+)\s*(,.*)?", re.IGNORECASE | re.DOTALL)
_KNOWN_OPTION = re.compile(rf"(?i),\s*(deny|normali[sz]e|{'|'.join(AGENT_OPTIONS)})\s*=|$")
# Up to the next comma, unless the value is in quotes or brackets.
_OPTION = re.compile(r""",([^=,]*=\s*(?:"[^"]*"|'[^']*'|\[[^\]]*\])\s*(?=,|$)|[^,]*)""")
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class AgentName:
    kind: Kind  # "weights" for any text of no other kind, whether or not there is such a file
    text: str  # as results show it: all that was written, but for a label and `builtin:`
    target: str  # a built-in name, a path, `file.py:Class`, `module:Class`, a model or a command
    tail: str = ""  # the options as they were written, each after its comma
    label: str | None = None
    is_bare: bool = False  # a built-in name with no prefix, which a file might have too
    is_path: bool = False  # given as a path object, so that it can be nothing but a file

    def __str__(self) -> str:
        return self.text

    @property
    def is_bot(self) -> bool:
        """Whether it is a user's code, which plays under a referee."""
        return self.kind in ("class", "program", "llm")

    @property
    def pinned(self) -> str:
        """The spelling whose meaning no file in the current folder can change."""
        return f"builtin:{self.text}" if self.kind == "builtin" else self.text

    @property
    def home(self) -> str:
        """The file or the module of a class."""
        return self.target.rpartition(":")[0]

    @property
    def member(self) -> str:
        """The name of a class in its home."""
        return self.target.rpartition(":")[2]

    @property
    def is_file(self) -> bool:
        """Whether a class's home is a file."""
        return self.home.lower().endswith(".py")

    def moved(self, home: str) -> "AgentName":
        """The same class and options, with another spelling of the home."""
        return parse_class(f"{home}:{self.member}{self.tail}")

    def check_unambiguous(self) -> None:
        if self.is_bare and weights_file(word := self.text.partition(",")[0].strip()):
            raise CubistError(
                f"{word} is both a built-in agent and an agent in this folder: "
                f"write builtin:{word} or ./{word}"
            )

    def options(self) -> dict[str, Any]:
        """The values as Python reads them. A built-in agent or weights may repeat `deny`."""
        is_ours = self.kind in ("builtin", "weights")
        found: dict[str, Any] = {}
        for option in _OPTION.findall(self.tail):
            key, equals, value = (part.strip() for part in option.partition("="))
            if is_ours:
                key, value = key.lower(), value if key.lower() == "network" else value.lower()
            if not equals or not key.isidentifier():
                raise CubistError(
                    f"{self}: {quote(option)} is no option; write NAME=VALUE, as in "
                    f"{'budget=300' if is_ours else 'depth=3'}, and put a value that has a comma "
                    "in quotes"
                )
            if key in found and not is_ours:
                raise CubistError(f"{self}: the option {quote(key)} is given twice")
            is_listed = is_ours and key == "deny"
            found[key] = [*found.get(key, ()), value] if is_listed else _value(value)
        return found


def parse(given: str | os.PathLike[str], labelled: bool = False) -> AgentName:
    """Take a name apart. It looks at which files exist, opens none, and refuses nothing.

    A path object is never a built-in agent, and has no options. If `labelled`, `LABEL=` may come
    first, as where several agents meet.
    """
    text, is_path = os.fsdecode(given).strip(), isinstance(given, os.PathLike)
    if labelled and not is_path and (found := _LABELLED.fullmatch(text)):
        ends = (cut.start() for cut in re.finditer(r"[,:/\\]|$", text))
        if not any(os.path.exists(text[:end]) for end in ends):  # a path may have a sign too
            return replace(parse(found[2]), label=found[1].strip())
    prefix, colon, rest = text.partition(":")
    kind, rest = PREFIXES.get(prefix.lower()) if colon else None, rest.strip()
    if kind == "builtin" and not is_path:
        first, comma, options = rest.partition(",")
        return AgentName(kind, rest, first.strip().lower(), comma + options)
    if not os.path.isfile(text):
        if kind == "program":
            return AgentName(kind, text, rest)
        if kind == "llm":
            model, comma, options = rest.partition(",")
            return AgentName(kind, text, model.strip(), comma + options)
        if kind not in (None, "builtin"):
            return AgentName(kind, text, *_split_path(rest))
        # Weights with a colon in their name take options too.
        found = _CLASS.fullmatch(re.split(r"(?i)(?<=,)\s*network\s*=", text)[0])
        if found and not (found[2] and os.path.exists(found[1])):
            return parse_class(text)
    if is_path:
        return AgentName("weights", text, os.fsdecode(given), is_path=True)
    target, tail = _split_path(text)
    if target.lower() in PRESETS:
        return AgentName("builtin", text, target.lower(), tail, is_bare=True)
    return AgentName("weights", text, target, tail)


def parse_class(text: str) -> AgentName:
    """A name that must be `file.py:Class` or `module:Class`, whatever files there are."""
    if not (found := _CLASS.fullmatch(text.strip())):
        raise CubistError(f"{quote(text)} is not module:Class, file.py:Class or cmd:PROGRAM")
    return AgentName("class", text.strip(), found[1], found[2] or "")


def in_rounds(name: str, given: Any, choices: Collection[str]) -> tuple[str, range]:
    """One of the choices and its rounds, from `bidding`, `bidding@3`, `@1-4` or `@5-`."""
    word, at, span = str(given).lower().replace(" ", "").partition("@")
    first, dash, last = span.partition("-")
    if not at:
        return one_of(name, word, choices), EVERY_ROUND
    if re.fullmatch(r"[1-9]\d{0,5}(-\d{0,6})?", span, re.ASCII):
        stop = int(last or first) + 1 if last or not dash else EVERY_ROUND.stop
        if rounds := range(int(first), stop):
            return one_of(name, word, choices), rounds
    raise CubistError(
        f"{name}: {quote(given)} names no rounds; write {word}@3, {word}@1-4 or {word}@5-"
    )


def data_folder() -> Path:
    """Where this user's saved games and networks' classes are kept."""
    return Path(os.environ.get("CUBIST_DATA_DIR") or user_data_dir("cubist", appauthor=False))


def weights_file(path: str) -> str | None:
    """The file itself, or the last weights of a run's folder, if there is either."""
    return next(filter(os.path.isfile, (path, os.path.join(path, RUN_WEIGHTS))), None)


def _split_path(text: str) -> tuple[str, str]:
    """A target and its options. A path may have commas too, so the longest that exists is taken."""
    ends = [cut.start() for cut in re.finditer(",|$", text)][:_MAX_COMMAS]
    end = next((end for end in reversed(ends) if weights_file(text[:end].strip())), None)
    if end is None:
        first = text[: ends[0]].strip()
        is_known = first.lower() in PRESETS or os.path.exists(first)
        end = ends[0] if is_known else next(_KNOWN_OPTION.finditer(text)).start()
    return text[:end].strip(), text[end:]


def _value(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # of text such as 1if, which is no literal
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return _WORDS.get(text.lower(), text)
