"""The bot's side of the protocol, for any agent and for a caller that may make mistakes."""

import json
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any, BinaryIO, TextIO

from cubist_env import CubistError, Deck, Game, Move
from cubist_env.formats.files import Node, parse_json
from cubist_env.game import read_game, refusal

from ..names import parse
from ..players.builtin import Builtin
from .classes import describe, find_class
from .host import Instance, Message, load_engine, load_states
from .protocol import FORMAT, SALTS

MAX_LINE = 1_000_000  # bytes
MAX_KEYS = 100
TYPES = ("start", "move", "end")


def maker_of(name: str, make: Callable[[str, int], Any]) -> Any:
    """What `make_anew` makes the agent from. All that is slow to load is loaded now."""
    load_engine()
    if (named := parse(name)).kind == "class":
        load_states()
        return find_class(named)
    if isinstance(agent := make(name, 0), Builtin):
        agent.act(Game(seed=0))
        return agent.seeded
    return (lambda seed: make(name, seed)) if named.kind == "program" else agent


class Server:
    """Answers messages for an agent. `start` is optional, and a position alone asks for a move."""

    def __init__(self, maker: Any, seed: int = 0, deck: Deck | None = None) -> None:
        self._maker, self._seed = maker, seed
        self._deck = self._usual_deck = deck
        self._bot: Instance | None = None

    def serve(self, requests: BinaryIO, replies: TextIO) -> None:
        """Go on until the requests end. A fault is answered with an error, and ends nothing."""
        for number, line in enumerate(_lines(requests), 1):
            try:
                reply = self._answer(line, f"line {number}")
            except CubistError as error:
                reply = {"error": str(error)}
            except (Exception, SystemExit) as error:
                reply = {"error": f"line {number}: the agent failed: {describe(error)[:500]}"}
            if reply is not None:
                print(json.dumps(reply), file=replies, flush=True)

    def _answer(self, line: bytes, where: str) -> Message | None:
        if len(line) > MAX_LINE:
            raise CubistError(f"{where}: it is over the limit of {MAX_LINE:,} bytes")
        if not (text := line.decode("utf-8-sig", "replace").strip()):
            return None
        try:
            message = Node(parse_json(text, where), where)
        except CubistError as error:
            raise CubistError(f"{error}; a message is one JSON object on one line") from None
        given = message.entries(MAX_KEYS)
        if "type" not in given and "position" not in given:
            if "format" not in given:
                message.refuse('expected a position, or a message with a "type"')
            return self._move(message)
        kind = "move"
        if "type" in given:
            kind = TYPES[given["type"].choice(TYPES, "start, move or end")]
        if kind == "end":
            return None
        if "format" in given:
            message.check_format(FORMAT)
        if kind == "start":
            return self._start(given, where)
        if "position" not in given:
            message.refuse("the key 'position' is missing")
        return self._move(given["position"], given.get("time_left"))

    def _start(self, given: dict[str, Node], where: str) -> Message:
        salt = given["salt"].number(0, SALTS - 1) if "salt" in given else 0
        deck = self._usual_deck
        if "deck" in given:
            deck = Deck.from_dict(given["deck"].value, f"{where}: deck")
        self._bot, self._deck = Instance(self._maker, self._seed ^ salt), deck
        return {"ready": True}

    def _move(self, position: Node, time_left: Node | None = None) -> Message:
        bot = self._bot = self._bot or Instance(self._maker, self._seed)
        if "deck" not in position.entries(MAX_KEYS):  # a label's hash is hard to work out elsewhere
            position.value = position.value | {"deck": (self._deck or Deck.standard()).label}
        game = read_game(position, bot.luck.getrandbits(63), self._deck)
        if game.is_over:
            position.refuse("there is no move to make: the game is over")
        if time_left is not None and time_left.value is not None:
            if type(time_left.value) not in (int, float):
                time_left.refuse("expected a number of seconds")
            bot.tell_time(time_left.value)
        move = bot.agent.act(deepcopy(game))  # it may play on what it is given
        if game.why_not(move):
            position.refuse(f"the agent played {refusal(game, move)}")
        return {"move": str(Move.parse(move))}


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Of a line past the limit, only enough is kept to show that."""
    while line := stream.readline(MAX_LINE + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = stream.readline(MAX_LINE)
