"""Check every position of many games.

Run: NUMBA_BOUNDSCHECK=1 python -m benchmarks.stress.invariants
"""

import json
import sys
import time
from collections import Counter
from itertools import count
from typing import Annotated, Any, NoReturn

import numpy as np
import psutil
import typer

from cubist_agents import make
from cubist_agents.players.lines import LINE
from cubist_env import Deck, Game, Move, Rules
from cubist_env.encoding.move_features import MOVE
from cubist_env.encoding.observation import OBSERVATION
from cubist_env.envs.tables import Tables
from cubist_env.formats.packing import pack_deck, variants_of
from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import entry
from cubist_env.kernels.memory import scratch, view
from cubist_env.rules.actions import ACTIONS, KINDS, MoveSet, any_move, is_offered
from cubist_env.rules.invariants import BREACHES, SOUND, breach
from cubist_env.rules.legal import offer_moves
from cubist_env.rules.state import Cards, State
from cubist_env.rules.transitions import play

from .rules import varied_rules

# In a line, these stand for a move that is drawn at random when its time comes.
ANY_LEGAL, ANY_SENSIBLE = -1, -2
ILLEGAL = len(BREACHES)
FAULTS = (*BREACHES, "an agent planned the illegal action {detail}")

# Who chooses a game's next few moves, and how often on average. Each game has a mix of its own.
CHOOSERS = {
    "any legal move": 6,
    "any sensible move": 20,
    "greedy": 55,
    "random": 2,
    "planner,budget=60": 1,
    "museum-planner,budget=60": 0.5,
    "greedy,deny=storeroom,deny=workroom": 1,
    "ppo": 0.2,
    "easy": 0.2,
    "master,budget=4": 0.1,
    "champion,budget=14000": 0.0005,
}
RANDOM_LINE = 3
GAMES, DECKS, ROUNDS = 2016, 6, 60  # in a batch
FEATURES_EVERY = 64
GROWTH = 1.05  # the most that resident memory may rise to, from its size after a fifth of the run


@entry
def play_checked(states, decks, games, lines, lengths, seed: int, made) -> tuple[int, int, int]:
    """Play each game's line, counting the actions. Gives the first fault, its detail and row."""
    moves = scratch(MoveSet)
    for index in range(len(games)):
        state = view(states[games[index]], State)
        cards = view(decks[state.deck], Cards)
        for step in range(lengths[index]):
            action = lines[index, step]
            offer_moves(state, cards, action == ANY_SENSIBLE, moves)
            if action < 0:
                action = any_move(moves, mix(mix(seed, index), step))
            elif not is_offered(moves, action):
                return ILLEGAL, action, games[index]
            play(state, cards, action)
            made[action] += 1
            fault, detail = breach(state, cards)
            if fault != SOUND:
                return fault, detail, games[index]
            if state.over:
                break
    return SOUND, 0, 0


def bounds_are_checked() -> bool:
    """Give the engine the 65th of 64 artists, which lies harmlessly inside the deck's record."""
    tables = Tables(1, 2, None, Rules(), 1)
    tables.reset(0)
    tables.fields["artists"]["card"][0, 0] = 64
    lines, made = np.full((1, LINE), ANY_LEGAL, np.int16), np.zeros(ACTIONS, np.int64)
    try:
        play_checked(
            tables.states, tables.variants.cards, tables.rows, lines, tables.rows + 1, 0, made
        )
    except IndexError:
        return True
    return False


class Walk:
    """Batches of games, and what has happened in them."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.agents: list[Any] = [make(name) for name in list(CHOOSERS)[2:]]
        self.made = np.zeros(ACTIONS, np.int64)
        self.seen: Counter[str] = Counter()
        self.rules = map(varied_rules, count(seed))

    @property
    def moves(self) -> int:
        return int(self.made.sum())

    def play_batch(self, games: int = GAMES) -> None:
        seed, *seeds = self.random.integers(1 << 40, size=1 + DECKS).tolist()
        decks = [Deck.generate(each, wild=index % 2 == 0) for index, each in enumerate(seeds)]
        tables = Tables(games, (2, 3, 4), [*decks, Deck.standard()], next(self.rules), ROUNDS)
        tables.reset(seed)
        usual = np.array(list(CHOOSERS.values()))
        mixes = (usual * self.random.exponential(size=(games, len(usual))) ** 2).cumsum(axis=1)
        for step in count():
            if not len(running := tables.running().nonzero()[0]):
                break
            draws = self.random.random(len(running)) * mixes[running, -1]
            self._move(tables, running, (mixes[running] < draws[:, None]).sum(axis=1))
            self._look(tables, running, step)
        over, finished = tables.fields["over"] != 0, tables.fields["museum"]["missing"] == 0
        self.seen.update(
            {
                "generated decks": DECKS,
                "games": games,
                "games ended by a sculpture": int((over & ~finished).sum()),
                "games ended by the museum": int(finished.sum()),
                f"games cut off after {ROUNDS} rounds": int((~over).sum()),
            }
        )

    def _move(self, tables: Tables, games, choosers) -> None:
        lines = np.full((len(games), LINE), ANY_SENSIBLE, np.int16)
        lines[choosers == 0] = ANY_LEGAL
        lengths, line_seeds = (
            np.full(len(games), RANDOM_LINE),
            self.random.integers(1 << 62, size=2),
        )
        for chooser, agent in enumerate(self.agents, 2):
            if (own := choosers == chooser).any():
                rows = games[own]
                planned = agent.lines(tables, rows, line_seeds[0] + rows)
                lines[own], lengths[own] = planned
                self.seen[f"moves by {agent.name}"] += int(lengths[own].sum())
        if not lengths.all():
            fail(tables, games[lengths.argmin()], "an agent found no move")
        arrays = tables.states, tables.variants.cards, games, lines, lengths
        fault, detail, row = play_checked(*arrays, line_seeds[1], self.made)
        if fault != SOUND:
            fail(tables, row, FAULTS[fault].format(detail=detail))

    def _look(self, tables: Tables, games, step: int) -> None:
        """What the envs would show lies in their spaces, and a position survives being written."""
        sensible, some = step % 2 == 0, games[step % FEATURES_EVERY :: FEATURES_EVERY].copy()
        seats = self.random.integers(tables.fields["players"][games])
        seen = tables.observe(games, seats)
        offered = tables.masks(games, sensible).any(axis=1)
        if (wrong := offered == (tables.fields["over"][games] != 0)).any():
            fail(tables, games[wrong.argmax()], "the mask must be empty just when the game is over")
        features = tables.move_features(some, sensible)
        features = features[:, : 1 + features[:, :, 0].any(axis=0).sum()]  # the rest are empty
        for rows, encoded, fields in ((games, seen, OBSERVATION), (some, features, MOVE)):
            if (outside := (encoded < fields.low) | (encoded > fields.high)).any():
                names = [name for name, part in fields.split(outside).items() if part.any()]
                fail(tables, rows[outside.nonzero()[0][0]], f"out of range: {names}")
        self.seen.update({"observations": len(games), "sets of move features": len(some)})
        if step % 16 == 0:
            game = tables.game(row := int(self.random.choice(games)))
            if Game.from_dict(game.to_dict(), deck=game.deck).key() != game.key():
                fail(tables, row, "the position is read back as another")
            self.seen["positions written and read back"] += 1

    def report(self) -> None:
        kinds: Counter[str] = Counter(dict.fromkeys(KINDS, 0))
        for action, times in enumerate(self.made.tolist()):
            kinds[Move.parse(action).kind] += times
        lines = sorted(self.seen.items()) + [(f"`{kind}` moves", n) for kind, n in kinds.items()]
        for what, number in lines:
            print(f"{number:>13,} {what}")
        print(f"{np.count_nonzero(self.made):>13} of the {ACTIONS} actions were played")


def fail(tables: Tables, row: int, fault: str) -> NoReturn:
    sys.exit(f"{fault}\n{json.dumps(tables.game(row).to_dict())}")


def run(
    moves: int = 100_000_000,
    seed: Annotated[int, typer.Option(help="It decides the decks and every move.")] = 0,
) -> None:
    """Play on random decks under all rule options, and check the invariants after every move."""
    if not bounds_are_checked():
        sys.exit("Bounds checks are off: set NUMBA_BOUNDSCHECK=1")
    walk, process, began = Walk(seed), psutil.Process(), time.monotonic()
    memory = []
    for tenth in range(1, 11):
        while walk.moves < moves * tenth // 10:
            walk.play_batch()
            variants_of.cache_clear()
            pack_deck.cache_clear()  # it fills to 128 decks, which a short run would see as growth
        memory.append(process.memory_info().rss / 1e6)
        times = f"{time.monotonic() - began:.0f} s, {time.process_time():.0f} s of CPU"
        print(f"{walk.moves:>13,} moves: {memory[-1]:.1f} MB resident, {times}", flush=True)
    walk.report()
    if max(memory[1:]) > GROWTH * memory[1]:
        sys.exit(f"Memory grew from {memory[1]:.1f} MB to {max(memory):.1f} MB")


if __name__ == "__main__":
    typer.run(run)
