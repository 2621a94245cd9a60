"""The exact solver, against figures from elsewhere and a plain solver that has its own rules."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest

from cubist_agents import solve
from cubist_agents.solitaire import solver
from cubist_env import CubistError, Deck, Rules
from cubist_env.formats.decks import Sculpture

KNOWN = {"anvil": "3.5426", "bench": "3.7803", "gate": "5.5949", "obelisk": "7.3505"}
KNOWN |= {"spire": "5.51", "wave": "4.25"}


def card(*shape):
    return Sculpture("mine", shape, 1)


@pytest.mark.parametrize("name", KNOWN)
def test_standard_cards_take_the_turns_that_other_solvers_found(name):
    assert f"{solve(name).turns:.{len(KNOWN[name]) - 2}f}" == KNOWN[name]


def test_the_smallest_cards_take_the_turns_that_can_be_worked_out_on_paper():
    assert solve(card("1")).turns == pytest.approx(1)
    # A turn brings no pair if its dice differ from each other and from those that were kept. None
    # were kept before the first turn, two before the second, and then three: one of them built.
    first, second, later = 6 * 5 / 36, 4 * 3 / 36, 3 * 2 / 36
    assert solve(card("2")).turns == pytest.approx(1 + first * (1 + second / (1 - later)))


def plain_builds(shape, rules):
    """By workroom, each value and the workroom that it can make. A die is (x, y, level, value)."""
    sides = [np.array(shape), np.fliplr(shape)][: 1 + rules.mirrors]
    poses = [np.rot90(side, turns) for side in sides for turns in range(4)]
    suits = any if rules.neighbours == "any" else all

    def placed(room, x, y, value):
        column = [die[3] for die in room if die[:2] == (x, y)]
        near = [v for a, b, level, v in room if abs(a - x) + abs(b - y) == 1 and level == 0]
        if (
            column[0] != value
            if column
            else not (near and suits(abs(v - value) == 1 for v in near))
        ):
            return None
        dice = [*room, (x, y, len(column), value)]
        return frozenset((a - min(x, 0), b - min(y, 0), *rest) for a, b, *rest in dice)

    def fits(room):
        return any(
            all(x + a < len(p) and y + b < len(p[0]) and p[x + a, y + b] > z for x, y, z, _ in room)
            for p in poses
            for a, b in np.ndindex(p.shape)
        )

    builds = {frozenset(): [(value, frozenset([(0, 0, 0, value)])) for value in range(6)]}
    waiting = [room for _, room in builds[frozenset()]]
    for room in waiting:
        if room not in builds:
            ways = product(range(-1, 4), range(-1, 4), range(6))
            made = [(value, placed(room, x, y, value)) for x, y, value in ways]
            builds[room] = [(value, after) for value, after in made if after and fits(after)]
            waiting += [after for _, after in builds[room]]
    return builds


def plain_solution(shape, rules):
    builds = plain_builds(shape, rules)
    places = {room: place for place, room in enumerate(builds)}
    edges = [(places[a], value, places[b]) for a in builds for value, b in builds[a]]
    before, values, after = np.array(edges).T
    is_done = np.array([len(room) == np.sum(shape) for room in builds])
    hands = [hand for size in range(5) for hand in combinations_with_replacement(range(6), size)]
    rolls = Counter(tuple(sorted(roll)) for roll in product(range(6), repeat=2))
    stored = {hand: np.zeros(len(builds)) for hand in hands if len(hand) <= 2}
    turns = -1
    while stored[()][0] - turns > 1e-10:
        held, turns = {}, stored[()][0]
        for hand in hands:
            kept = {part for size in range(3) for part in combinations(hand, size)}
            best = np.where(is_done, 1, 1 + np.min([stored[part] for part in kept], axis=0))
            for at, value in enumerate(hand):
                rest, these = held[hand[:at] + hand[at + 1 :]], values == value
                np.minimum.at(best, before[these], rest[after[these]])
            held[hand] = np.minimum(best, best[0])
        for hand in stored:
            stored[hand] = sum(n / 36 * held[tuple(sorted(hand + r))] for r, n in rolls.items())
    return stored[()][0]


@pytest.mark.parametrize(
    ("shape", "rules"),
    [
        (((1, 1), (1, 1)), Rules(neighbours="any")),
        (((2, 1), (0, 1)), Rules(mirrors=True)),
    ],
)
def test_a_plain_solver_agrees_with_and_without_a_rule_option_that_helps(shape, rules):
    turns = [solve(card(*shape), each).turns for each in (rules, Rules())]
    plain = [plain_solution(shape, each) for each in (rules, Rules())]
    assert turns == pytest.approx(plain, abs=1e-8)
    assert turns[0] < turns[1] - 1e-4


def test_a_shape_is_solved_once_whatever_its_card_and_however_it_is_turned(monkeypatch):
    swan = next(each for each in Deck.standard().sculptures if each.id == "swan")
    known = solve("swan")
    monkeypatch.delattr(solver, "list_workrooms")
    turned = replace(swan, id="other", points=9, shape=np.rot90(swan.shape).tolist())
    assert solve(turned) == solve(" Swan ") == known


def test_workrooms_are_the_same_when_they_are_listed_in_parts(monkeypatch):
    whole = solver.list_workrooms(wave := card((0, 1, 2), (1, 1, 0)), Rules())
    monkeypatch.setattr(solver, "_AT_ONCE", 7)
    assert all(map(np.array_equal, whole, solver.list_workrooms(wave, Rules())))


def test_a_card_of_nine_dice_is_solved():
    # The plain solver's figure, which it takes too long to find.
    assert solve(card("441")).turns == pytest.approx(11.907221)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([card("442")], "'mine' has 10 dice, and only cards of up to 9 can be solved"),
        (["benhc"], "the deck 'standard' has no sculpture 'benhc'; did you mean 'bench'"),
        ([card("1.1")], "'mine', shape: the columns .* are not all joined"),
        ([card((5,))], "'mine', shape: must be a whole number from 0 to 4"),
        ([3], "a card is a Sculpture or the id of one, not 3"),
        (["bench", "any"], "rules must be like"),
    ],
)
def test_what_cannot_be_solved_is_refused(arguments, message):
    with pytest.raises(CubistError, match=message):
        solve(*arguments)
