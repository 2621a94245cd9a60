"""For each reader: real samples, how they are spoiled, and what is done with those it accepts."""

import json
import math
import sys
from contextlib import closing
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import safetensors.numpy

from cubist_agents import make
from cubist_agents.bots.bot import Bot
from cubist_agents.bots.clock import Clock
from cubist_agents.bots.process import Fault
from cubist_agents.bots.protocol import Connection
from cubist_agents.bots.seats import ProgramAgent
from cubist_agents.play.runner import play_games
from cubist_agents.registry import SHIPPED
from cubist_env import CubistError, Deck, Game, Move, Record, Rules, States
from cubist_env.encoding.move_features import MOVE
from cubist_env.encoding.observation import OBSERVATION
from cubist_env.render import svg

from .mutations import as_json, as_toml, spoil_bytes, spoil_tensors, spoil_tree
from .rules import varied_rules

AGENTS = ("random", "greedy", "planner,budget=60", "ppo", "easy", "champion,budget=2500")
agent: Any = cache(make)


@cache
def sample_records(wild: bool) -> list[Record]:
    return [
        play_games(
            [agent("planner")] * (2 + seed % 3),
            [seed],
            deck=Deck.generate(seed, wild=True) if wild else None,
            rules=varied_rules(seed),
            max_rounds=20,
        ).record(0, names=list("ABCD"[: 2 + seed % 3]), notes={"seed": seed})
        for seed in range(6)
    ]


def play_a_little(game: Game, random: Random) -> None:
    """Show a game in every way, let an agent and then chance play on, and check each position."""
    str(game).encode()
    svg.draw(game.to_dict(), game.deck).encode()
    chooser = agent(random.choices(AGENTS, (9, 9, 9, 9, 9, 1))[0]).seeded(0)
    for step in range(8):
        for fields, encoded in (
            (OBSERVATION, game.observe()),
            (MOVE, States.of(game).move_features("legal")[2]),
        ):
            outside = fields.split((encoded < fields.low) | (encoded > fields.high))
            assert not (names := [name for name, part in outside.items() if part.any()]), names
        if not (moves := game.legal_moves()):
            return
        assert Game.from_dict(game.to_dict(), deck=game.deck).key() == game.key()
        move = chooser.act(game) if step < 3 else random.choice(moves)
        check_states(game, move)


def check_states(game: Game, move: Move) -> None:
    """Play the move. The `States` of the game must offer the same moves, and reach the same end."""
    states = States.of(game)
    _, actions, children = states.children("legal")
    assert actions.tolist() == sorted(map(int, game.legal_moves()))
    after = states.apply([int(move)])
    assert after.keys()[0] == children.keys()[actions.searchsorted(int(move))]
    outcomes = game.play(move)
    if len(outcomes) > 1:
        return  # several draws make too many ends to list
    if outcomes:
        _, odds, after = after.outcomes()
        assert math.isclose(odds.sum(), 1)
    assert States.of(game).keys()[0] in after.keys()  # noqa: SIM118


class Reader:
    """A sample is a tree of values. Those that were spoiled and still read become samples too."""

    suffix = ".json"
    samples: list[Any]

    def write(self, tree: Any) -> bytes:
        return as_json(tree)

    def spoil(self, random: Random) -> tuple[bytes, Any]:
        """An input, and its tree if it has one."""
        tree, other = random.choice(self.samples), random.choice(self.samples)
        if random.random() < 0.25:
            return spoil_bytes(self.write(tree), random), None
        tree = spoil_tree(tree, other, random)
        return self.write(tree), tree

    def read(self, path: Path, random: Random) -> Any:
        raise NotImplementedError

    def use(self, read: Any, path: Path, random: Random) -> None:
        raise NotImplementedError


class Notation(Reader):
    suffix = ".txt"

    def __init__(self) -> None:
        self.samples = [str(Move.parse(action)).split() for action in range(672)]

    def write(self, tree: Any) -> bytes:
        words = tree if isinstance(tree, list) else [tree]
        return " ".join(map(str, words)).encode(errors="surrogatepass")

    def read(self, path: Path, random: Random) -> Move:
        return Move.parse(path.read_bytes().decode(errors="surrogateescape"))

    def use(self, read: Move, path: Path, random: Random) -> None:
        game = Game(seed=random.randrange(1000))
        assert Move.parse(str(read)) == read
        assert (game.why_not(read) is None) == (read in game.legal_moves())


class Positions(Reader):
    def __init__(self) -> None:
        games = [game for record in sample_records(False) for game in record.games()]
        self.samples = [game.to_dict() for game in games]

    def read(self, path: Path, random: Random) -> Game:
        return Game.load(path, random.randrange(1000))

    def use(self, read: Game, path: Path, random: Random) -> None:
        play_a_little(read, random)


class Decks(Reader):
    suffix = ".toml"

    def __init__(self) -> None:
        decks = [Deck.generate(seed, wild=seed % 2 == 0) for seed in range(8)]
        self.samples = [deck.to_dict() for deck in (Deck.standard(), *decks)]

    def write(self, tree: Any) -> bytes:
        return as_toml(tree).encode(errors="surrogatepass")

    def read(self, path: Path, random: Random) -> Deck:
        return Deck.load(path)

    def use(self, read: Deck, path: Path, random: Random) -> None:
        read.save(copy := path.with_stem("copy"))
        assert Deck.load(copy) == read
        seats = [agent("greedy")] * random.choice(read.player_counts)
        rounds, mirrors = random.randint(1, 10), random.random() < 0.5
        played = play_games(seats, [0], deck=read, rules=Rules(mirrors=mirrors), max_rounds=rounds)
        play_a_little(played.record(0).replay(), random)


class Records(Reader):
    suffix = ".jsonl"

    def __init__(self) -> None:
        records = sample_records(False) + sample_records(True)[:2]
        whole = [list(map(json.loads, record.dumps().splitlines())) for record in records]
        self.samples = [lines[:length] for lines in whole for length in (1, 5, 30, None)]

    def write(self, tree: Any) -> bytes:
        return b"\n".join(map(as_json, tree if isinstance(tree, list) else [tree]))

    def read(self, path: Path, random: Random) -> Record:
        return Record.load(path)

    def use(self, read: Record, path: Path, random: Random) -> None:
        assert Record.loads(read.dumps()) == read
        play_a_little(read.replay(), random)


class WeightsFiles(Reader):
    suffix = ".safetensors"

    def __init__(self) -> None:
        self.samples = []
        for path in sorted(SHIPPED.glob("*.safetensors")):
            data = path.read_bytes()
            end = 8 + int.from_bytes(data[:8], "little")
            self.samples.append((json.loads(data[8:end]), data[end:], safetensors.numpy.load(data)))
        games = list(sample_records(False)[0].games())
        self.game = games[len(games) // 2]

    def spoil(self, random: Random) -> tuple[bytes, Any]:
        (header, body, tensors), (other, _, _) = random.choices(self.samples, k=2)
        way = random.randrange(3)
        if way == 0:
            spoiled = spoil_tensors(tensors, random)
            return safetensors.numpy.save(spoiled, header["__metadata__"]), None
        text = as_json(spoil_tree(header, other, random) if way == 1 else header)
        data = len(text).to_bytes(8, "little") + text + body
        return data if way == 1 else spoil_bytes(data, random, len(text) + 100), None

    def read(self, path: Path, random: Random) -> Any:
        return make(path)

    def use(self, read: Any, path: Path, random: Random) -> None:
        if hasattr(read, "values"):
            chances = read.values([self.game])
            assert ((chances >= 0) & (chances <= 1)).all(), chances
            read = make(f"{path},budget={random.choice((1, 50, 50, 8100))}")
        seeds = [random.randrange(1000)]
        assert play_games([read] * 2, seeds, start=self.game, max_rounds=1).record(0).moves


class Replies(Reader):
    """What a bot writes. One input in a hundred comes through the pipes of a real process."""

    suffix = ".jsonl"

    def __init__(self) -> None:
        self.game = Game(seed=0)
        ready = {"ready": True, "format": "cubist-bot/1"}
        self.samples = [[ready, {"move": str(move)}] for move in self.game.legal_moves()]
        self.samples += [[ready, {"error": "out of memory"}], [{"refused": "no such class"}]]

    write = Records.write  # type: ignore[assignment]

    def read(self, path: Path, random: Random) -> Move:
        if random.random() < 0.01:
            code = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
            words = [sys.executable, "-S", "-c", code, str(path)]
            with closing(ProgramAgent(Bot(tuple(words)))) as bot:
                return bot.act(self.game)
        connection = _Scripted(path.read_bytes())
        try:
            connection.start(self.game, 0, 0)
            return connection.move(self.game)
        except Fault as fault:  # the arena makes a forfeit of it
            raise CubistError(fault.detail) from None

    def use(self, read: Move, path: Path, random: Random) -> None:
        assert read in self.game.legal_moves()


class _Scripted(Connection):
    def __init__(self, output: bytes) -> None:
        super().__init__(Bot(), Clock())
        self._lines = iter(output.split(b"\n"))

    def launch(self) -> None:
        """There is no process to start."""

    def _ask(self, message: dict[str, Any], seconds: float) -> bytes:
        return next(self._lines, b"")


READERS = {
    "notation": Notation,
    "positions": Positions,
    "decks": Decks,
    "records": Records,
    "weights": WeightsFiles,
    "protocol": Replies,
}
