"""The search itself, handed a prior and an evaluator that are simple enough to predict."""

import json
from math import exp
from typing import NamedTuple

import numpy as np
import pytest
from positions import game_at

from cubist_agents.players.lines import LINE
from cubist_agents.players.scored.tree import (
    Ending,
    Node,
    Search,
    explore,
    list_endings,
    write_line,
)
from cubist_env import Move
from cubist_env.kernels.jit import entry, method
from cubist_env.kernels.memory import clear, scratch, view
from cubist_env.packed import packed
from cubist_env.rules.actions import FIRST, MoveSet
from cubist_env.rules.state import Cards, State


class RoomPrior(NamedTuple):
    """Points for each die in each workroom."""

    a: float = 0.0
    b: float = 0.0

    @method
    def start(self, root, cards):
        pass

    @method
    def rate(self, state, cards):
        rooms = state.seats[state.current].rooms
        score = self.a * rooms[0].dice + self.b * rooms[1].dice
        return score, score, FIRST.end


class RoomEvaluator(NamedTuple):
    """Log-odds for each die in each workroom, and for each 6 stored. It counts its calls."""

    calls: np.ndarray
    a: float = 0.0
    b: float = 0.0
    sixes: float = 0.0

    @method
    def start(self, root, cards):
        self.calls[0] = 0

    @method
    def evaluate(self, state, cards, seat, chances):
        self.calls[0] += 1
        player = state.seats[seat]
        log_odds = self.a * player.rooms[0].dice + self.b * player.rooms[1].dice
        log_odds += self.sixes * player.storeroom[6]
        chances[seat] = 1 / (1 + exp(-log_odds))
        chances[1 - seat] = 1 - chances[seat]
        return log_odds


@entry
def _run(states, decks, search, line):
    state, denied = view(states, State), scratch(MoveSet)
    cards = view(decks[state.deck], Cards)
    clear(denied)
    size = explore(state, cards, search.prior, search.sensible, denied, search.budget, search.tree)
    found = list_endings(state, cards, search, denied)
    best = view(search.endings[0], Ending)
    return size, found, write_line(search.tree, best.node, best.end, denied, line)


class Result(NamedTuple):
    line: list[str]
    nodes: np.ndarray
    endings: np.ndarray
    calls: int


def search(game, prior=None, budget=5000, shortlist=5000, prior_weight=0.0, **likes):
    evaluator, line = RoomEvaluator(np.zeros(1, np.int64), **likes), np.zeros(LINE, np.int16)
    parts = Search.of(prior or RoomPrior(), evaluator, budget, shortlist, prior_weight, False)
    source = packed(game)
    size, found, length = _run(source.states, source.variants.cards, parts, line)
    return Result(
        [str(Move.parse(action)) for action in line[:length]],
        parts.tree.nodes.view(Node.dtype)[:size, 0].copy(),
        parts.endings.view(Ending.dtype)[:found, 0],
        evaluator.calls[0],
    )


def two_rooms(tray=(1, 6)):
    """A 1 can go only on workroom A's die, and a 6 only on B's."""
    return game_at(A={"0,0": [1]}, B={"0,0": [6]}, tray=list(tray))


def dice_after(line):
    """The dice in workrooms A and B once a line is played."""
    game = two_rooms()
    for move in line:
        game.play(move)
    assert game.current_player == 1
    rooms = game.to_dict()["players"][0]["workrooms"]
    return [sum(map(len, rooms[room].values())) for room in "AB"]


LIKINGS = [(1.0, -1.0, [2, 0]), (-1.0, 1.0, [0, 2]), (1.0, 1.0, [2, 2]), (-1.0, -1.0, [0, 0])]


@pytest.mark.parametrize(("a", "b", "dice"), LIKINGS)
def test_the_prior_makes_the_shortlist(a, b, dice):
    assert dice_after(search(two_rooms(), RoomPrior(a, b), shortlist=1).line) == dice


@pytest.mark.parametrize(("a", "b", "dice"), LIKINGS)
def test_the_evaluator_chooses_the_ending(a, b, dice):
    result = search(two_rooms(), RoomPrior(-a, -b), a=a, b=b)
    best, log_odds = result.endings[0], a * dice[0] + b * dice[1]
    assert dice_after(result.line) == dice
    assert best["log_odds"] == log_odds == result.endings["log_odds"].max()
    assert best["chances"][0] == pytest.approx(1 / (1 + exp(-log_odds)))


@pytest.mark.parametrize(("sixes", "line"), [(1.0, ["end 6 6"]), (-1.0, ["end"])])
def test_the_evaluator_chooses_the_dice_to_store(sixes, line):
    game = game_at(A={"0,0": [1, 1, 1]}, B={"0,0": [2, 2, 2]}, tray=[6, 6])
    assert search(game, a=1.0, b=1.0, sixes=sixes).line == line


@pytest.mark.parametrize(("weight", "dice"), [(0.1, [0, 2]), (10.0, [2, 0])])
def test_the_priors_weight_settles_a_disagreement(weight, dice):
    line = search(two_rooms(), RoomPrior(a=1.0, b=-1.0), prior_weight=weight, a=-1.0, b=1.0).line
    assert dice_after(line) == dice


@pytest.mark.parametrize(
    ("prior", "move"), [(RoomPrior(a=1.0), "build 1 A 0,0"), (RoomPrior(b=1.0), "build 6 B 0,0")]
)
def test_the_position_that_the_prior_likes_best_is_searched_first(prior, move):
    first_moves = len(search(two_rooms(), prior, budget=0).nodes)
    nodes = search(two_rooms(), prior, budget=first_moves + 1).nodes
    (parent,) = set(nodes["parent"][first_moves:])
    assert str(Move.parse(nodes["action"][parent])) == move


def reachable(game):
    """The position after each sequence of moves within the turn, with the workrooms unordered."""
    table = game.to_dict()
    rooms = table["players"][0].pop("workrooms").values()
    yield json.dumps([table, sorted(sorted(room.items()) for room in rooms)], sort_keys=True)
    for move in game.legal_moves():
        if move.kind != "end":
            after = game.copy()
            after.play(move)
            yield from reachable(after)


def test_each_position_is_searched_once_however_it_is_reached():
    positions = list(reachable(two_rooms()))
    assert len(search(two_rooms()).nodes) == len(set(positions)) < len(positions) / 2


def test_with_no_budget_only_the_moves_at_hand_are_tried():
    game = two_rooms()
    tried = search(game, budget=0).nodes["action"][1:].tolist()
    assert tried == [int(move) for move in game.legal_moves() if move.kind != "end"]


@pytest.mark.parametrize("budget", [30, 300, 3000])
def test_no_position_is_expanded_once_the_budget_is_spent(budget):
    parents = search(two_rooms([1, 2, 2, 3, 5, 6]), budget=budget).nodes["parent"]
    assert np.argmax(parents == parents[-1]) < budget <= len(parents)


def test_only_the_shortlist_is_evaluated():
    """With the tray empty there is one way to end, so the endings are the shortlist alone."""
    game = game_at(A={"0,0": [1]}, B={"0,0": [6]}, bonus=[[1, 2], [5, 6]])
    result = search(game, shortlist=7)
    assert result.calls == len(result.endings) == 7 < len(result.nodes)
