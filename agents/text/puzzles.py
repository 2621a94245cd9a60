"""One-turn puzzles. Each holds every line that earns a reward, so grading needs no judge."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from itertools import count, islice
from typing import Any, Unpack

import numpy as np

from cubist_env import CubistError, Deck, Game, IllegalMove, Move, States
from cubist_env.checks import quote, real_number
from cubist_env.declared import settle
from cubist_env.formats.files import Node, parse_json
from cubist_env.game import read_game
from cubist_env.kernels.structs import Floats
from cubist_env.seeds import hash_seed

from ..decisions import line_starts, line_text
from ..judges import default_agent
from ..play.runner import play_games
from ..players.guided.search import line_keys
from ..players.lines import after_lines, as_lines
from ..prompts import read_turn, rules_text, table_text
from ..registry import built_in
from .options import DIFFICULTIES, PuzzleOptions

FORMAT = "cubist-puzzle/1"
DECKS = 64  # for each seed
CLEAR = 0.02  # the least lead of the best line, in chance of winning
_LISTED = 12  # lines that may earn a reward
_SECOND = 0.5  # the most that any but the best earns


def make_puzzles(**given: Unpack[PuzzleOptions]) -> Iterator[dict[str, Any]]:
    """Yield puzzles on generated decks, each from a game of its own.

    Each is a dict as a line of `cubist puzzles` has it. A longer run begins with a shorter one.
    """
    options = settle(PuzzleOptions, given)
    found = map(partial(_puzzle, options["split"], options["seed"], options["difficulty"]), count())
    return islice(filter(None, found), options["count"])


@lru_cache(maxsize=DECKS)
def _deck(split: str, seed: int, number: int) -> Deck:
    shapes = "training" if split == "train" else "held-out"
    return Deck.generate(hash_seed("puzzles", seed, number) % 10**9, shapes=shapes)


def _puzzle(split: str, seed: int, wanted: str | None, number: int) -> dict[str, Any] | None:
    """The first of a game's positions, in a random order, that makes one."""
    deck, dice = _deck(split, seed, number % DECKS), hash_seed("puzzle", split, seed, number)
    players = [built_in("ppo"), *[built_in("planner")] * (1 + number % 3)]
    games = line_starts(play_games(players, [dice], deck=deck).record(0))
    for place in np.random.default_rng(dice).permutation(len(games)):
        if rewards := _rewards(game := games[place], wanted):
            best, table = next(iter(rewards)), table_text(game)
            return {
                "format": FORMAT,
                "id": f"{split}-{seed}-{number}",
                "difficulty": _difficulty(best),
                "prompt": f"{rules_text(deck, game.rules, game.players)}\n\n{table}",
                "table": table,
                "best": line_text(best),
                "rewards": [{"line": line_text(k), "reward": v} for k, v in rewards.items()],
                # As text, since a table of data would give every position the cells of all.
                "position": json.dumps(game.to_dict()),
                "deck": json.dumps(deck.to_dict()),
            }
    return None


def _difficulty(line: tuple[Move, ...]) -> str:
    return next(name for name, most in DIFFICULTIES.items() if len(line) <= most)


def _rewards(game: Game, wanted: str | None) -> dict[tuple[Move, ...], float]:
    """The best line first. It is empty unless that is clearly best, and is more than an `end`."""
    found, seat = default_agent(400).best_turns(game, _LISTED), game.current_player
    passes = [(move,) for move in game.legal_moves() if move.kind == "end"]
    if len(found) < 2 or not passes or found[0][1][seat] - found[1][1][seat] < CLEAR:
        return {}
    if (best := found[0][0]) in passes or wanted not in (None, _difficulty(best)):
        return {}
    # The search's own figures are the greatest of many noisy ones, so each is priced again.
    lines = [line for line, _ in found if line not in passes]
    worth, idle = np.split(_worth(game, lines + passes), [len(lines)])
    if worth[0] - max([*worth[1:], *idle]) < CLEAR:
        return {}
    shares = _SECOND * (worth - idle.max()) / (worth[0] - idle.max())
    rewards = {line: round(float(share), 3) for line, share in zip(lines, shares, strict=True)}
    return {line: reward for line, reward in (rewards | {best: 1.0}).items() if reward > 0}


def _worth(game: Game, lines: list[tuple[Move, ...]]) -> Floats:
    """The mover's chance after each line, by a short search of all that can come next."""
    judge, seat = default_agent(), game.current_player
    endings = after_lines(States.of(game)[[0] * len(lines)], *as_lines(lines))
    rows, odds, outcomes = endings.outcomes()
    worth = judge.values(endings)[:, seat] * ~endings.is_chance
    if len(rows):
        worth += np.bincount(rows, odds * judge.values(outcomes)[:, seat], len(lines))
    return np.asarray(worth)


def grade(puzzle: Mapping[str, Any], answer: Any) -> float:
    """Give an answer's reward, from 0 to 1. No answer makes it raise.

    The best line gets 1, in any order of its moves and any turn of its shape. Another gets up to a
    half, by how much of the best line's lead over a plain `end` it keeps. All else gets 0.

    Args:
        puzzle: One of `make_puzzles`, or a row of their file. Anything else is a `CubistError`.
        answer: A model's text, or a list of chat messages whose last has it as its `content`.
    """
    game, lines, rewards = _read(puzzle)
    if isinstance(answer, list) and answer and isinstance(answer[-1], Mapping):
        answer = answer[-1].get("content")
    try:
        *keys, key = line_keys(game, [*lines, read_turn(game, answer)])
    except IllegalMove:
        return 0.0
    return rewards[keys.index(key)] if key in keys else 0.0


def _read(puzzle: Mapping[str, Any]) -> tuple[Game, list[list[Move]], list[float]]:
    """A trainer may have added columns, or taken some away."""
    if not isinstance(puzzle, Mapping):
        raise CubistError(f"a puzzle is a dict, as `cubist puzzles` writes it, not {quote(puzzle)}")
    needed = "format", "position", "deck", "rewards"
    node = Node({key: puzzle[key] for key in needed if key in puzzle}, "puzzle")
    node.check_format(FORMAT)
    parts, lines, rewards = node.fields(*needed), [], []
    position = Node(parse_json(parts["position"].text(), "puzzle: position"), "puzzle: position")
    for each in parts["rewards"].items(1, _LISTED):
        line, reward = map(each.fields("line", "reward").__getitem__, ("line", "reward"))
        lines.append([*map(Move.parse, line.text().split(";"))])
        rewards.append(real_number(reward.name, reward.value, 0, 1))
    return read_game(position, 0, _read_deck(parts["deck"].text())), lines, rewards


@lru_cache(maxsize=4 * DECKS)
def _read_deck(text: str) -> Deck:
    return Deck.from_dict(parse_json(text, "puzzle: deck"), "puzzle: deck")
