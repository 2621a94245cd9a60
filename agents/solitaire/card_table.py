"""A deck's sculptures by how fast they score, when each is built alone with the best play."""

from statistics import median
from typing import NamedTuple

from cubist_env import Deck, Rules
from cubist_env.formats.decks import Sculpture

from .solver import solve
from .task import MOST_DICE

BARGAIN, DUD = 1.2, 0.8  # times the median points a turn


class RatedCard(NamedTuple):
    card: Sculpture
    turns: float
    points_a_turn: float
    mark: str  # "bargain", "dud" or nothing


def rate_cards(deck: Deck, rules: Rules) -> list[RatedCard]:
    """Those that are small enough to solve, the fastest scorer first."""
    turns = {card: solve(card, rules).turns for card in deck.sculptures if card.dice <= MOST_DICE}
    rates = {card: card.points / turns[card] for card in turns}
    usual = median(rates.values() or [0])

    def mark(rate: float) -> str:
        return "bargain" if rate > BARGAIN * usual else "dud" if rate < DUD * usual else ""

    ranked = sorted(rates, key=lambda card: -rates[card])
    return [RatedCard(card, turns[card], rates[card], mark(rates[card])) for card in ranked]
