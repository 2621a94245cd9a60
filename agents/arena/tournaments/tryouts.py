"""Finding out which version an entrant is: by its files or its data, and by a bot's try-out.

A try-out shows whether a bot starts, and what it answers in a few positions that never change. So
it shows a change in its play, whichever file brought that about. The positions come from deals
that no table has, and a bot is asked only as far as the next roll or draw.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Game
from cubist_env.seeds import hash_seed

from ...bots.bot import Bot
from ...bots.host import load_engine, load_states
from ...bots.process import Fault
from ...bots.protocol import Connection
from ...bots.seats import ProgramAgent
from ...names import parse, weights_file
from ...play.conditions import ANCHOR, Conditions, Entrant
from ...play.fingerprints import fingerprint, hash_file
from ...players.builtin import Builtin
from ...registry import built_in
from .history import LeagueHistory, Version
from .roster import CODE, Roster, Submission

OBJECT, ENTRY = "a Python object", "an entry"  # the sources that are no names
SHARED = "shared "  # begins the name of a file that an entry uses outside it

# Leagues keep the answers, so a change to any of these makes every bot a new version.
GAMES = 4
ROUNDS = (1, 3, 6, 9)
MOVES = 4  # at most, in a position

LAST_WORDS = 300  # characters of stderr in the reason why a program cannot start
UNANSWERED = "-"
PATIENCE = 2  # timeouts, after which a bot is asked no more


class _CannotStart(CubistError):
    pass


def try_all(
    roster: Roster,
    history: LeagueHistory | None,
    conditions: Conditions,
    players: int,
    threads: int,
) -> tuple[dict[Entrant, Version], dict[str, str]]:
    """Start each bot, and leave out any that cannot. Give the versions, and each bot's stderr.

    With no history to compare it with, a version is only a name.
    """
    clock, errors = conditions.clock, {}
    bots = {e: Connection(e.player, clock) for e in roster.given if isinstance(e.player, Bot)}
    if any(each.bot.is_python for each in bots.values()):
        load_engine(), load_states()  # compiled here, and not on a bot's clock
    opening = Game(players, 0, deck=conditions.deck, rules=conditions.rules)
    positions = list(_positions(players, conditions)) if history and bots else []

    def examine(entrant: Entrant, given: Any) -> Version:
        version = version_of(entrant, given) if history else Version(entrant.name)
        if bot := bots.get(entrant):
            before = _data_times(entrant, given) if history else {}
            version.answers.append(_try_out(bot, opening, positions))
            if history and history.find(version) is None:
                bot.take_log()  # that of one try-out is enough
                version.answers.append(_try_out(bot, opening, positions))
                # What it writes by itself would make it a new version in every run.
                for name, _ in before.items() ^ _data_times(entrant, given).items():
                    version.files.pop(name, None)
                    version.writes = True
        return version

    def attempt(entrant: Entrant, given: Any) -> Version | None:
        try:
            return examine(entrant, given)
        except (CubistError, OSError) as error:
            if not isinstance(given, Submission) and not isinstance(error, _CannotStart):
                raise  # a slip of whoever runs the tournament
            errors[entrant.name] = str(error)
            return None

    with ThreadPoolExecutor(threads) as pool:
        versions = pool.map(attempt, roster.given, roster.given.values())
        found = {each: v for each, v in zip(roster.given, versions, strict=True) if v}
    roster.put_out(errors)
    return found, {entrant.name: bot.take_log() for entrant, bot in bots.items()}


def changes(roster: Roster, entrants: Iterable[Entrant], history: LeagueHistory) -> dict[str, str]:
    """In words, how any of these has changed. A bot's files are read at each of its starts."""
    found, versions = dict[str, str](), history.entrants
    for entrant in entrants:
        if isinstance(bot := entrant.player, Bot) and (bot.spec or bot.words):
            try:
                how = versions[entrant.name].change_to(version_of(entrant, roster.given[entrant]))
            except (CubistError, OSError):
                how = f"{entrant.name}'s files have changed"
            if how:
                found[entrant.name] = how
    return found


def version_of(entrant: Entrant, given: Any) -> Version:
    """All but a bot's answers. `given` is what the entrant was made from."""
    player, state = entrant.player, None
    if isinstance(given, Submission | ProgramAgent):
        source = ENTRY if isinstance(given, Submission) else given.name
    elif isinstance(given, str | os.PathLike):
        source = parse(given, labelled=True).text
    else:
        source = OBJECT
        try:
            state = fingerprint(player.seeded(0) if isinstance(player, Builtin) else given)
        except Exception:  # an object's own methods can raise anything
            state = fingerprint(vars(player)["python"])  # exact, but it may vary by process
    files = {name: hash_file(path).hex()[:16] for name, path in _files(entrant, given).items()}
    return Version(entrant.name, source, files, state)


def _data_times(entrant: Entrant, given: Any) -> dict[str, int]:
    """When each of its files was written, but for its code."""
    files = _files(entrant, given).items()
    return {n: path.stat().st_mtime_ns for n, path in files if not n.lower().endswith(CODE)}


def _files(entrant: Entrant, given: Any) -> dict[str, Path]:
    """By as little of each path as tells them apart, so that their folder may be moved."""
    found = given.files() if isinstance(given, Submission) else {}
    inside, prefix = {path.resolve() for path in found.values()}, SHARED * bool(found)
    if isinstance(given, str | os.PathLike) and not (name := parse(given, labelled=True)).is_bot:
        file = name.kind != "builtin" and weights_file(name.target)
        paths = [Path(file)] if file else []
    else:
        paths = entrant.player.files() if isinstance(entrant.player, Bot) else []
    for path in (path for path in dict.fromkeys(paths) if path not in inside):
        tails = accumulate(reversed(path.parts), lambda tail, part: f"{part}/{tail}")
        found[next((prefix + t for t in tails if prefix + t not in found), str(path))] = path
    return found


def _positions(players: int, conditions: Conditions) -> Iterator[Game]:
    """The starts of turns, early and late, from games of `planner` against itself."""
    for number in range(GAMES):
        seed = hash_seed("try-out", number)
        game = Game(players, seed, deck=conditions.deck, rules=conditions.rules)
        agent = built_in(ANCHOR)
        for turn in (players * each + number for each in ROUNDS):
            while game.turn < turn and not game.is_over:
                game.play(agent.act(game))
            if not game.is_over:
                yield game.copy()


def _try_out(bot: Connection, opening: Game, positions: Sequence[Game]) -> str:
    """A word for each position. The process then ends, so what it remembers bears on nothing."""
    answers: list[str] = []
    with closing(bot):
        _start(bot, opening)
        for salt, game in enumerate(positions):
            is_late = answers.count(UNANSWERED) >= PATIENCE
            answers.append(UNANSWERED if is_late else _answer(bot, game.copy(), salt))
    return " ".join(answers)


def _start(bot: Connection, game: Game) -> None:
    """A bot must get ready for a game in some seat."""
    for seat in range(game.players):
        try:
            bot.start(game, seat, salt=0)
            if not bot.bot.is_python:
                bot.close()  # a program may expect `end` before the next `start`
            return
        except CubistError as error:
            raise _CannotStart(str(error)) from None
        except Fault as fault:
            reason, words = fault.detail, bot.recover(fault)
            if fault.detail.startswith("it exited") and words.strip():
                reason += f". Its stderr ends: {' '.join(words.split())[-LAST_WORDS:]}"
            if fault.cause == "timeout":
                break
    raise _CannotStart(reason)


def _answer(bot: Connection, game: Game, salt: int) -> str:
    line, turn = list[str](), game.turn
    try:
        bot.start(game, game.current_player, salt)
        shown = game
        while len(line) < MOVES and game.turn == turn and not game.is_over:
            shown = game.copy()
            line.append(str(move := bot.move(game)))
            if game.play(move):
                break
        bot.end(shown, [0.0] * game.players)
    except Fault as fault:
        bot.recover(fault)
        if fault.cause == "timeout":
            return UNANSWERED
        line.append("fault")
    except CubistError:  # it could not be started again
        return UNANSWERED
    return hashlib.sha256(";".join(line).encode()).hexdigest()[:6]
