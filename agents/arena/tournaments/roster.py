"""Who is entered in a tournament: agents, and each file or subfolder of a folder of entries."""

import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from cubist_env import CubistError
from cubist_env.checks import printable, quote
from cubist_env.formats.files import read_text

from ...bots.bot import Bot
from ...bots.classes import SHARED_FOLDER, check_file
from ...bots.protocol import stop_bots
from ...names import RUN_WEIGHTS, parse
from ...play.conditions import ANCHOR, Entrant, enter
from .ladder import absence
from .options import Announce

Listed = list[Any] | Mapping[str, Any]

MAX_FILES = 20_000  # of one entry
MAX_COMMAND = 10_000  # bytes
NODE = (".js", ".mjs", ".cjs")
WEIGHTS = ".safetensors"
PROGRAMS = ("", ".exe", ".sh")  # if the file is executable
COMMAND = "command.txt"
MAINS = (COMMAND, "bot.py", *(f"bot{suffix}" for suffix in NODE), RUN_WEIGHTS)
CODE = (".py", *NODE, WEIGHTS, COMMAND)  # which no bot is taken to write by itself


@dataclass(frozen=True)
class Submission:
    name: str
    paths: tuple[Path, ...]  # all that have its name, such as ada.py and ada.json

    @property
    def shown(self) -> str:
        """Its first file or folder."""
        return self.paths[0].name + "/" * self.paths[0].is_dir()

    def entrant(self) -> Entrant:
        main = self._main()
        if main.suffix.lower() == WEIGHTS:
            return enter({self.name: main})[0]
        folder = main.parent.as_posix()
        if main.suffix.lower() == ".py":
            bot = Bot.named(f"./{main.name}:Bot", folder)
            if bot.python is not None and main in self.paths:
                bot.python["path"].append(SHARED_FOLDER)
            return Entrant(self.name, bot)
        if main.name.lower() == COMMAND:
            line = read_text(main, MAX_COMMAND).strip()
            if "\n" in line:
                raise CubistError(f"{main}: it must have only one line, such as ./bot --fast")
        else:
            line = "node " * (main.suffix.lower() in NODE) + shlex.quote(f"./{main.name}")
        return Entrant(self.name, Bot.named(f"cmd:{line}", folder))

    def _main(self) -> Path:
        """The file that says how it plays."""
        found = list(filter(_plays, self.paths))
        if len(found) > 1:
            raise CubistError(f"{found[0].name} and {found[1].name} have one name; keep only one")
        if not found:
            raise CubistError(
                f"{self.shown} is no bot: an entry is a .py, .js or {WEIGHTS} file, a program or a "
                "folder. To skip a file, begin its name with _"
            )
        if not found[0].is_dir():
            return found[0]
        inside = {
            path.name.lower(): path for path in sorted(found[0].iterdir()) if os.path.isfile(path)
        }
        if (main := next((inside[name] for name in MAINS if name in inside), None)) is None:
            raise CubistError(f"{found[0].name}/ has no bot.py, bot.js, {RUN_WEIGHTS} or {COMMAND}")
        return main

    def files(self) -> dict[str, Path]:
        """All that it is made of, by their paths within the folder of entries."""
        found = list(islice((each for path in self.paths for each in _within(path)), MAX_FILES + 1))
        if len(found) > MAX_FILES:
            raise CubistError(f"{self.shown} is over the limit of {MAX_FILES:,} files")
        home = self.paths[0].parent
        return {path.relative_to(home).as_posix(): path for path in found if os.path.isfile(path)}


def read_entries(folder: Path) -> list[Submission]:
    """In the order of their names, which is the same on any system."""
    if not folder.is_dir():
        raise CubistError(f"{folder}: there is no such folder of entries")
    groups: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if not path.name.startswith((".", "_")):
            groups.setdefault(_name_of(path).lower(), []).append(path)
    if not groups:
        raise CubistError(f"{folder}: it has no entries")
    for paths in groups.values():
        paths.sort(key=lambda path: not _plays(path))
    return [Submission(_name_of(paths[0]), tuple(paths)) for _, paths in sorted(groups.items())]


def _name_of(path: Path) -> str:
    name = (path.name if os.path.isdir(path) else path.stem).strip() or path.name
    return name.encode(errors="backslashreplace").decode()  # a file's name need not be Unicode


def _plays(path: Path) -> bool:
    if not os.path.isfile(path):
        return os.path.isdir(path)
    suffix = path.suffix.lower()
    return os.access(path, os.X_OK) if suffix in PROGRAMS else suffix in (".py", *NODE, WEIGHTS)


def _within(path: Path) -> Iterator[Path]:
    """Folders too, so that links which lead in a circle meet the limit."""
    yield path
    for folder, folders, files in os.walk(path, followlinks=True):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__pycache__")
        names = [*folders, *sorted(name for name in files if name[0] != ".")]
        yield from (Path(folder, name) for name in names)


class Roster:
    """The agents as they were given, then the entries, and then `planner` if it is not there."""

    def __init__(self, agents: Listed, entries: Path | None, gauntlet: Any, say: Announce) -> None:
        self.given: dict[Entrant, Any] = {}  # each that may still start, and what it was made from
        self.cannot_start: dict[str, str] = {}
        self._say = say
        self._add(agents)
        found = [] if entries is None else read_entries(entries)
        self.gauntlet = None if gauntlet is None else self._runner(gauntlet, found)
        for entry in found:
            self._add_entry(entry)
        if ANCHOR not in map(str.lower, self.names):
            self._add([f"builtin:{ANCHOR}"])

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.given]

    def close(self) -> None:
        stop_bots(entrant.player for entrant in self.given)

    def _add(self, agents: Listed) -> None:
        given = agents.values() if isinstance(agents, Mapping) else agents
        for entrant, agent in zip(enter(agents), given, strict=True):
            if entrant.name in self.names:
                raise CubistError(
                    f"two agents are named {quote(entrant.name)}; enter each once, or name them as "
                    "NAME=AGENT or in a dict"
                )
            if isinstance(entrant.player, Bot) and entrant.player.spec:
                check_file(entrant.player.spec)  # a slip of whoever runs it, not the bot's fault
            self.given[entrant] = agent

    def _runner(self, agent: Any, entries: list[Submission]) -> str:
        """The name of the agent that runs the gauntlet, which joins unless it is there."""
        names = [ANCHOR, *(entry.name for entry in entries), *self.names]
        if isinstance(agent, str):
            by_text = {name.lower(): name for name in names} | {name: name for name in names}
            if name := by_text.get(text := parse(agent).text) or by_text.get(text.lower()):
                return name
        for entrant, given in self.given.items():
            if given is agent or (isinstance(given, str | os.PathLike) and given == agent):
                return entrant.name
        self._add([agent])
        return self.names[-1]

    def _add_entry(self, entry: Submission) -> None:
        if entry.name.lower() in (ANCHOR, *map(str.lower, self.names)):
            return self._fail(f"./{entry.shown}", f"the name {entry.name} is taken; rename it")
        try:
            self.given[entry.entrant()] = entry
        except (CubistError, OSError) as error:
            self._fail(entry.name, str(error))

    def _fail(self, name: str, reason: str) -> None:
        self.cannot_start[name] = reason
        self._say(printable(absence(name, reason)))

    def put_out(self, reasons: Mapping[str, str]) -> None:
        """Leave out these entrants. Those who remain must still make a tournament."""
        for entrant in [each for each in self.given if each.name in reasons]:
            del self.given[entrant]
            self._fail(entrant.name, reasons[entrant.name])
        if self.gauntlet in self.cannot_start:
            raise CubistError(absence(self.gauntlet, self.cannot_start[self.gauntlet]))
        if ANCHOR not in map(str.lower, self.names):
            raise CubistError(f"ratings are measured from {ANCHOR}, but that bot cannot start")
        if len(self.given) < 2:
            why = (f"\n{absence(name, error)}" for name, error in self.cannot_start.items())
            raise CubistError(f"a tournament needs an agent besides {ANCHOR}{''.join(why)}")
