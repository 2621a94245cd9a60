"""Runs a Python bot in a process of its own, where it answers by the protocol like any program.

There it can be stopped if it hangs, can exit without harm, and has no seed to find.
"""

import base64
import gc
import json
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from typing import Any, BinaryIO, TextIO

import numpy as np

from cubist_env import CubistError, Game, Move, States
from cubist_env.game import game_in, goes_on
from cubist_env.packed import OFFSETS, Packed
from cubist_env.rules.state import State
from cubist_env.states import states_in

from ..names import parse_class
from ..players.agent import NoLine, batch_method
from .classes import OURS, add_folder, describe, find_class, make_anew

Message = dict[str, Any]

_USUAL_THRESHOLD, _LOADING_THRESHOLD = gc.get_threshold()[0], 100_000


@cache
def load_engine() -> None:
    """Load, or compile, what a `Game` calls."""
    game = Game.from_dict(Game().to_dict())
    game.why_not("end")
    game.play("end")
    game.legal_moves()
    game.observe()


@cache
def load_states() -> None:
    """The same for a `States`."""
    states = States.deal(1).apply([int(Move.parse("end"))])
    states = states.outcomes()[2][states.is_chance.nonzero()[0]]
    states.move_features(), states.keys(), states.shares


def seed_libraries(seed: int) -> None:
    """Seed the generators that a bot may use without making one."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    else:
        sys.meta_path.insert(0, _SeedsTorch(seed))
        sys.meta_path[1:] = [each for each in sys.meta_path[1:] if type(each) is not _SeedsTorch]


@dataclass
class _SeedsTorch:
    """Seeds torch as it is imported, which a bot may leave to its constructor or its first move."""

    seed: int

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name) if name == "torch" else None
        if spec is not None and spec.has_location:
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda torch: (run(torch), torch.manual_seed(self.seed))
        return spec


class Instance:
    """A bot that is made for one game, with all that it may draw on seeded."""

    def __init__(self, maker: Any, seed: int) -> None:
        self.luck = random.Random(f"luck {seed}")  # for the games that it is given
        seed_libraries(seed)
        self.made = self.agent = make_anew(maker, seed)
        if not hasattr(self.made, "act"):
            from ..players.users import acting  # slow to import, and most bots do without it

            self.agent = acting(self.made, seed)

    def tell_time(self, seconds: float | None) -> None:
        if seconds is not None and hasattr(self.made, "time_left"):
            self.made.time_left = seconds


@dataclass
class Host:
    """It has a method for each type of message."""

    replies: TextIO

    def reply(self, key: str, value: Any) -> None:
        sys.stderr.flush()
        self.replies.write(f'{{"{key}": {json.dumps(value)}}}\n')
        self.replies.flush()

    def load(self, message: Message) -> None:
        sys.path += [folder for folder in message["path"] if folder not in sys.path]
        if message["folder"] is not None:
            os.chdir(message["folder"])
            # Python would run the old bytecode for a new file of the same size and time.
            sys.dont_write_bytecode = True
        self.maker: Callable[[], Any]
        try:
            if "spec" in message:
                found = find_class(parse_class(message["spec"]))
                self.maker = lambda: found
            else:
                if message["home"].lower().endswith(".py"):
                    add_folder(message["home"])
                self.maker = lambda: pickle.loads(base64.b64decode(message["pickle"]))
        except CubistError as error:
            return self.reply("refused", str(error))
        self.reply("ready", True)

    def start(self, message: Message) -> None:
        load_engine()  # or the first move would be charged for it
        # Unpickling comes first: it imports the bot's libraries, which may draw numbers.
        self.bot = Instance(self.maker(), message["salt"])
        if batched := batch_method(self.bot.made) is not None:
            from ..players.users import UserPlayer

            load_states()
            self.player = UserPlayer(self.bot.made)
        if gc.get_threshold()[0] == _LOADING_THRESHOLD:
            gc.set_threshold(_USUAL_THRESHOLD)
        self.reply("batched", batched)

    def lines(self, message: Message) -> None:
        from ..players.users import BadAnswer

        self.bot.tell_time(message.get("time_left"))
        source, before = _positions(message), _tokens(self.bot.made)
        try:
            lines = self.player.ask(states_in(source, source.rows), message["seeds"])
        except BadAnswer as error:
            return self.reply("lines", str(error))
        lines = [[m if type(m) is int else _sent(m) for m in line] for line in lines]
        bare = [line[0] if len(line) == 1 else line for line in lines]
        self.reply("lines", [bare, _tokens(self.bot.made) - before])

    def move(self, message: Message) -> None:
        """Each move goes as it is made, so that each is timed, and a fault shows where it was."""
        self.bot.tell_time(message.get("time_left"))
        game = game_in(_positions(message), 0)
        while True:
            move = _written(self.bot.agent.act(game.copy(self.bot.luck.getrandbits(63))))
            self.reply("move", move)
            if not (message["runs_ahead"] and goes_on(game, move)):
                return

    def end(self, message: Message) -> None:
        vars(self).pop("bot", None)


def _positions(message: Message) -> Packed:
    sent = np.frombuffer(message["rows"], np.uint8).reshape(-1, State.size - OFFSETS["deck"])
    rows = np.zeros((len(sent), State.size), np.uint8)
    rows[:, OFFSETS["deck"] :] = sent
    return Packed(rows, message["variants"])


def _tokens(bot: Any) -> int:
    return used if type(used := getattr(bot, "tokens", 0)) is int else 0


def _sent(move: Any) -> Any:
    if isinstance(move, NoLine):
        return {"cause": str(move.cause)[:40], "detail": str(move.detail)[:500]}
    return _written(move)


def _written(move: Any) -> str:
    try:
        return str(Move.parse(move))
    except CubistError:
        return str(move)[:200]


def take_streams() -> tuple[BinaryIO, TextIO]:
    """Keep stdin and stdout for the protocol. What the bot prints goes to stderr."""
    requests = open(os.dup(0), "rb")  # noqa: SIM115
    replies = open(os.dup(1), "w", encoding="utf-8")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def _print_bots_traceback(error: Exception) -> None:
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_code.co_filename.startswith(OURS):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def main() -> None:
    gc.freeze()  # looking for garbage among libraries slows their loading, and the exit
    gc.set_threshold(_LOADING_THRESHOLD)  # until the first bot is made
    requests, replies = take_streams()
    host, hosts = Host(replies), dict[int, Host]()
    variants = None  # they are sent only when they change
    while requests.peek(1):  # type: ignore[attr-defined]
        variants = (message := pickle.load(requests)).setdefault("variants", variants)
        if message["key"] not in hosts:  # an env has many games in play, each with its own bot
            hosts[message["key"]] = copy(host)
        host = hosts[message["key"]]
        try:
            getattr(host, message["type"])(message)
        except Exception as error:
            _print_bots_traceback(error)
            host.reply("error", describe(error)[:500])


if __name__ == "__main__":
    main()
