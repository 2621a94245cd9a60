"""`planner` searches the whole turn for the best score; `greedy` looks one move ahead.

The score is what a position is worth to the mover, in points, if the turn ends there.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cubist_env.kernels.bits import count, has, members, only
from cubist_env.kernels.jit import entry, kernel, method, small_kernel
from cubist_env.kernels.memory import clear, scratch, view
from cubist_env.kernels.structs import Bytes, Matrix, Struct, Vector, field
from cubist_env.rules.actions import END_KEEPING, FIRST, MoveSet
from cubist_env.rules.hand import faces_in, total
from cubist_env.rules.options import PUBLISHED
from cubist_env.rules.scoring import share_of_win
from cubist_env.rules.shapes import spots
from cubist_env.rules.state import GAINS, NONE, ROOMS, SCULPTURE_SLOTS, SEATS, Cards, State
from cubist_env.rules.transitions import roll_is_due

from ..builtin import Builtin
from ..lines import Request
from .tree import Node, Prior, Tree, best_node, explore, make_tree, write_line

WIN = 1000.0
# The weights were tuned with these.
_MUSEUM_POINTS, _SCULPTURES_TO_END = PUBLISHED.museum_points, PUBLISHED.sculptures_to_end


class ScoreWeights(Struct):
    """Those named `late` and `lead` are multiplied by that field of `_Standing`."""

    museum: float = field("f8")  # a die in the museum
    museum_late: float = field("f8")
    museum_lead: float = field("f8")  # more if ahead, since it brings the end nearer
    museum_gift: float = field("f8")  # leaving a rival the bonus dice to finish the museum and win
    bonus: float = field("f8")  # a bonus die in hand
    bonus_late: float = field("f8")
    bonus_face: float = field("f8")  # each face after its first
    bonus_glut: float = field("f8")  # less for each other bonus die
    bonus_fits: float = field("f8")  # more if it could go in the museum now
    card: float = field("f8")  # a sculpture, beyond its points and dice
    card_lead: float = field("f8")
    card_trap: float = field("f8")  # a fourth sculpture with too few points to win with a fifth
    # A project is a card's worth times a chance, which falls with its distance.
    project: float = field("f8")
    project_late: float = field("f8")
    far_flat: float = field("f8")  # distance: a die missing on the table
    far_stack: float = field("f8")  # a die missing on top of another
    far_narrow: float = field("f8")  # divided by the number of faces that can be placed next
    far_race: float = field("f8")  # a rival who is near the same card
    near_wanted: float = field("f8")  # a bonus die that can be placed next
    near_bonus: float = field("f8")  # any bonus die
    losing_fifth: float = field("f8")  # the share for a fifth card that would lose
    other_room: float = field("f8")  # the share for the lesser workroom
    same_card: float = field("f8")  # the share for a second workroom that aims at the same card
    fallback: float = field("f8")  # the share for a workroom's other cards
    idle: Vector[float] = field("f8", 3)  # a workroom of 0, 1 or 2 dice may fit a card to come
    progress: float = field("f8")  # a die in a workroom that has a project
    middle: float = field("f8")  # a workroom that stands on a 3 or a 4
    deny: float = field("f8")  # taking a card from under a rival
    stored: float = field("f8")  # a die kept
    stored_wanted: float = field("f8")
    stored_near: float = field("f8")  # one away from a wanted face
    stored_middle: float = field("f8")
    stored_pair: float = field("f8")
    bid: Vector[float] = field("f8", 6)  # by effect
    bid_value: float = field("f8")  # high dice are hard to outbid
    bid_wanted: float = field("f8")  # an artist that gives a wanted face
    bid_ready: float = field("f8")  # less for not using it
    bid_late: float = field("f8")
    rival_bid: float = field("f8")
    no_supply: float = field("f8")  # each die short of the next roll
    # These two only steer the search toward positions with dice still to spend.
    loose_die: float = field("f8")
    salvage: float = field("f8")


class _Standing(Struct):
    """How the game stands for the mover. It is read once, at the root of a search."""

    late: float = field("f8")  # from 0 to 1, as a fifth sculpture or the museum's end draws near
    lead: float = field("f8")  # from -1 to 1
    best_rival: int = field("i8")  # points
    race: Vector[float] = field("f8", SCULPTURE_SLOTS)  # how near a rival is to each card
    prize: Vector[float] = field("f8", SCULPTURE_SLOTS)  # that, times the card's worth


class _Projects(Struct):
    worth: Matrix[float] = field("f8", ROOMS, SCULPTURE_SLOTS)
    faces: Matrix[int] = field("i8", ROOMS, SCULPTURE_SLOTS)  # that can be placed next


class _DieWorth(Struct):
    values: Vector[float] = field("f8", 7)


@small_kernel
def _chance(distance: float) -> float:
    """Close to exp(-distance), and the same on every machine."""
    base = 1 + max(distance, 0.0) / 8
    base *= base
    base *= base
    return 1 / (base * base)


@kernel
def _read_standing(state: State, cards: Cards, standing: _Standing) -> None:
    clear(standing)
    most = 0
    for seat in range(state.players):
        player = state.seats[seat]
        most = max(most, player.sculptures)
        if seat == state.current:
            continue
        standing.best_rival = max(standing.best_rival, player.points)
        for slot, number in enumerate(state.sculptures):
            for room in player.rooms:
                missing = room.missing[slot]
                if missing != NONE:
                    near = _chance(0.6 * (missing - 0.6 * player.bonus_dice - 0.5))
                    standing.race[slot] = max(standing.race[slot], near)
                    prize = near * (cards.sculptures[number].points + 2)
                    standing.prize[slot] = max(standing.prize[slot], prize)
    most += _SCULPTURES_TO_END - cards.sculptures_to_end  # a short game begins late
    standing.late = max((most / 4) ** 2, 1 / max(state.museum.missing, 1))
    lead = state.seats[state.current].points - standing.best_rival
    standing.lead = lead / (abs(lead) + 4)


@small_kernel
def _survey_room(
    state: State,
    cards: Cards,
    w: ScoreWeights,
    standing: _Standing,
    index: int,
    projects: _Projects,
) -> None:
    player = state.seats[state.current]
    room = player.rooms[index]
    for value in range(1, 7):
        cells = spots(room, value, cards.any_neighbour)
        for slot in range(SCULPTURE_SLOTS):
            projects.faces[index, slot] |= int(cells & room.growth[slot] != 0) << value
    for slot, number in enumerate(state.sculptures):
        missing, faces = room.missing[slot], projects.faces[index, slot]
        if missing == NONE or (missing and not faces):
            continue
        card = cards.sculptures[number]
        flat = card.columns - count(room.layers[0])
        distance = w.far_flat * flat + w.far_stack * (missing - flat)
        distance += w.far_race * standing.race[slot]
        if missing:
            wanted = 0
            for die in range(player.bonus_dice):
                wanted += player.bonus[die] & faces != 0
            distance += w.far_narrow / count(faces) - w.near_wanted * min(wanted, missing - 1)
            distance -= w.near_bonus * min(player.bonus_dice, missing - 1)
        worth = card.points + w.card + card.bonus_dice * (w.bonus + w.bonus_late * standing.late)
        if player.sculptures == cards.sculptures_to_end - 1:
            worth *= 1.0 if player.points + card.points > standing.best_rival else w.losing_fifth
        # A finished card left standing is always worth a little less than taking it.
        projects.worth[index, slot] = worth * _chance(max(distance, 0.1))


@small_kernel
def _workrooms(
    state: State, cards: Cards, w: ScoreWeights, standing: _Standing
) -> tuple[float, int]:
    """The worth of the mover's workrooms, and the faces that their main projects want next."""
    projects = scratch(_Projects)
    clear(projects)
    extras = every = 0.0
    for index in range(ROOMS):
        _survey_room(state, cards, w, standing, index, projects)
        room = state.seats[state.current].rooms[index]
        extras += w.idle[room.dice] if room.dice < 3 else 0.0
        worth = projects.worth[index]
        extras += w.progress * room.dice * (worth[0] + worth[1] + worth[2] > 0)
        extras += w.middle * (room.bottoms[3] | room.bottoms[4] != 0)
    best, both, wanted = 0.0, 0.0, 0
    for first in range(SCULPTURE_SLOTS):
        every += projects.worth[0, first] + projects.worth[1, first]
        for second in range(SCULPTURE_SLOTS):
            a, b = projects.worth[0, first], projects.worth[1, second]
            pair = max(a, b) + min(a, b) * (w.same_card if first == second else w.other_room)
            if pair > best:
                best, both = pair, a + b
                wanted = projects.faces[0, first] if a > b else projects.faces[1, second]
    scale = w.project + w.project_late * standing.late
    return scale * (best + w.fallback * (every - both)) + extras, wanted


@small_kernel
def _keep(state: State, w: ScoreWeights, wanted: int) -> tuple[float, int]:
    """The worth of the best dice to store, and the `end` that stores them."""
    worth = scratch(_DieWorth).values
    faces = faces_in(state.tray)
    for value in members(faces):
        worth[value] = w.stored + w.stored_wanted * has(wanted, value)
        worth[value] += w.stored_near * has(wanted << 1 | wanted >> 1, value)
        worth[value] += w.stored_middle * min(value - 1, 6 - value)
    best, end = -WIN if faces else 0.0, END_KEEPING[0, 0]
    for first in members(faces):
        if total(state.tray) == 1:
            return worth[first], END_KEEPING[first, 0]
        for second in members(faces & -only(first + (state.tray[first] < 2))):
            pair = worth[first] + worth[second] + w.stored_pair * (first == second)
            if pair > best:
                best, end = pair, END_KEEPING[first, second]
    return best, end


@small_kernel
def _artists(
    state: State, cards: Cards, w: ScoreWeights, standing: _Standing, wanted: int
) -> float:
    worth = 0.0
    for slot, artist in enumerate(state.artists):
        if artist.bidder == state.current or slot == state.pending:
            card = cards.artists[artist.card]
            worth += w.bid[card.effect] + w.bid_late * standing.late
            worth += w.bid_wanted * (card.effect == GAINS and has(wanted, card.amount))
            # An effect in progress counts as a bid that nobody can displace.
            value = 7 if slot == state.pending else artist.value
            worth += w.bid_value * value + w.bid_ready * artist.ready
        elif artist.bidder != NONE:
            worth += w.rival_bid
    return worth


@small_kernel
def _holdings(state: State, cards: Cards, w: ScoreWeights, standing: _Standing) -> float:
    player, late = state.seats[state.current], standing.late
    in_museum = w.museum + w.museum_late * late + w.museum_lead * standing.lead
    worth = player.points + player.museum_dice * (in_museum - _MUSEUM_POINTS)
    worth += player.sculptures * (w.card + w.card_lead * standing.lead)
    if player.sculptures == cards.sculptures_to_end - 1:
        worth += w.card_trap * min(max(standing.best_rival - player.points - 2, 0), 4)
    dice = player.bonus_dice
    worth += dice * (w.bonus + w.bonus_late * late + w.bonus_glut * (dice - 1))
    worth += w.bonus_face * (total(player.showing) - dice)
    for die in range(dice):
        worth += w.bonus_fits * (player.bonus[die] & state.museum.faces != 0)
    for seat in range(state.players):
        rival, missing = state.seats[seat], state.museum.missing
        can_finish = missing <= rival.bonus_dice and faces_in(rival.showing) & state.museum.faces
        if seat != state.current and can_finish:
            reach = rival.points + cards.museum_points * missing
            worth += w.museum_gift * (reach >= player.points)
    for slot, number in enumerate(state.sculptures):
        worth += w.deny * standing.prize[slot] * (number == NONE)
    supply = player.supply + total(state.salvage) + max(total(state.tray) - 2, 0)
    return worth + w.no_supply * max(2 - supply, 0)


@small_kernel
def _score(state: State, cards: Cards, w: ScoreWeights, standing: _Standing) -> tuple[float, int]:
    """The mover's score, and the `end` that it assumes."""
    if state.over:
        lead = state.seats[state.current].points - standing.best_rival
        return WIN * (share_of_win(state, state.current) * state.players - 1) + lead, NONE
    workrooms, wanted = _workrooms(state, cards, w, standing)
    kept, end = _keep(state, w, wanted)
    worth = workrooms + kept + _holdings(state, cards, w, standing)
    worth += _artists(state, cards, w, standing, wanted)
    return worth + roll_is_due(state) * 2 * w.stored, end


class ScorePrior(NamedTuple):
    """The score as the search's prior."""

    weights: Bytes  # a row for each number of players
    standing: Bytes

    @classmethod
    def of(cls, weights: Bytes) -> "ScorePrior":
        return cls(weights, np.empty(_Standing.size, np.uint8))

    @method
    def start(self, root: State, cards: Cards) -> None:
        _read_standing(root, cards, view(self.standing, _Standing))

    @method
    def rate(self, state: State, cards: Cards) -> tuple[float, float, int]:
        w = view(self.weights[state.players], ScoreWeights)
        score, end = _score(state, cards, w, view(self.standing, _Standing))
        # Unspent dice may yet add to the score.
        loose = max(total(state.tray) - 2, 0) + (state.lifted > 0)
        unspent = w.loose_die * loose + w.salvage * min(total(state.salvage), 3)
        return score, score + unspent, end


STYLES_FILE = Path(__file__).with_name("styles.json")


@cache
def style_weights(style: str) -> Bytes:
    """A row of bytes for each number of players. A weight that is not given is 0."""
    by_players = json.loads(STYLES_FILE.read_text(encoding="utf-8"))[style]
    packed = np.zeros(SEATS + 1, ScoreWeights.dtype)
    for players in range(2, SEATS + 1):
        for name, weight in (by_players.get(str(players)) or by_players["any"]).items():
            packed[name][players] = weight
    return packed.view(np.uint8).reshape(SEATS + 1, -1)


def without_storing(weights: Bytes, denied: Bytes) -> Bytes:
    """The weights for an agent that, if it is denied the storeroom, must not count on it."""
    if np.unpackbits(denied, bitorder="little")[FIRST.end + 1]:
        weights = weights.copy()
        for name in ScoreWeights.dtype.names or ():
            if name.startswith("stored"):
                weights.view(ScoreWeights.dtype)[name] = 0
    return weights


@entry
def _plan(request: Request, prior: Prior, budget: int, tree: Tree) -> None:
    """With no budget this is `greedy`: it tries the moves at hand, and plays one of them."""
    denied = view(request.denied, MoveSet)
    for index in range(len(request.games)):
        state = view(request.states[request.games[index]], State)
        cards = view(request.decks[state.deck], Cards)
        size = explore(state, cards, prior, True, denied, budget, tree)
        best = best_node(tree, size, budget > 0)
        if best != NONE and not state.over:
            end = view(tree.nodes[best], Node).end if budget or best == 0 else NONE
            line = request.lines[index]
            request.lengths[index] = write_line(tree, best, end, denied, line)


class Planner(Builtin):
    def __init__(
        self, name: str, seed: int | None, deny: Iterable[str], weights: Bytes, budget: int
    ) -> None:
        super().__init__(name, seed, deny)
        self._weights, self._budget = without_storing(weights, self._denied), budget

    def _fill(self, request: Request) -> None:
        _plan(request, ScorePrior.of(self._weights), self._budget, make_tree(self._budget))
