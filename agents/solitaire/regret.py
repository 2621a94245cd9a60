"""`solitaire_regret`: the turns that an agent loses against the best play."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from cubist_env import CubistError, IllegalMove, Move, Rules, States
from cubist_env.checks import quote, whole_number
from cubist_env.envs.stepping import Lines
from cubist_env.formats.decks import DeckLike
from cubist_env.kernels.structs import Floats, Ints
from cubist_env.packed import Packed
from cubist_env.rules.actions import MOVE_SET
from cubist_env.seeds import as_seed

from ..players.agent import HasLines, HasSearch, batch_method, can
from ..players.builtin import Builtin, denying
from ..players.users import UserPlayer
from ..registry import make
from ..stats import Estimate, mean
from .env import SolitaireGames, confined
from .task import ALLOWED, CardsLike, read_cards

MOST_EPISODES = 20_000

_COMPLETE = int(Move.parse("complete A 0"))
_DENIED = np.zeros(MOVE_SET.itemsize, np.uint8)
_DENIED[: len(ALLOWED) // 8] = np.packbits(~ALLOWED, bitorder="little")


@dataclass(frozen=True)
class SolitaireRegret:
    """The expected turns that an agent needs beyond those of the best play.

    Attributes:
        mean: The mean over the cards.
        cards: Each card's, by its id.
        episodes: The number of episodes of each card.
        unfinished: How many episodes in all were cut off after 100 turns. They count as if the
            best play had then taken over, so with any of them the regret is too low.
    """

    mean: Estimate
    cards: dict[str, Estimate]
    episodes: int
    unfinished: int


def solitaire_regret(
    agent: Any,
    cards: CardsLike = None,
    *,
    episodes: int = 200,
    seed: int | None = 0,
    deck: DeckLike = None,
    rules: Rules | None = None,
) -> SolitaireRegret:
    """Let an agent play solitaire, and add up the `action_costs` of its moves.

    Args:
        agent: Anything that `make` takes, or a MaskablePPO model. The `Game` or `States` that it
            is given lists only solitaire's moves.
        cards: Ids in the deck, or `Sculpture`s. By default all of the deck's.
        episodes: How many to play of each card, from 2 to 20,000.
        seed: It settles the dice, and the agent's own randomness. None picks a fresh one.
        deck: A `Deck`, a deck file or a shipped deck's name. By default the standard deck.
        rules: The rule options.

    Raises:
        CubistError: If the agent makes a move that solitaire does not have.
    """
    episodes, seed = whole_number("episodes", episodes, 2, MOST_EPISODES), as_seed(seed)
    chosen, player = read_cards(cards, deck), _player(agent, seed)
    lost, unfinished = {}, 0
    for card in chosen:
        games = SolitaireGames(episodes, card, rules=rules, on_illegal="raise")
        games.reset(seed)
        try:
            lost[card.id] = _turns_lost(games, player)
        except IllegalMove as error:
            raise CubistError(f"{quote(agent)} cannot build {quote(card.id)}: {error}") from None
        unfinished += int((~games.tables.completed()).sum())
    # The cards share their dice, so the interval takes one number a seed.
    overall = _estimate(np.mean(list(lost.values()), axis=0))
    by_card = {name: _estimate(turns) for name, turns in lost.items()}
    return SolitaireRegret(overall, by_card, episodes, unfinished)


def _estimate(lost: Floats) -> Estimate:
    found = mean(lost)
    return Estimate(found.value, max(found.low, 0.0), found.high)


def _turns_lost(games: SolitaireGames, player: HasLines) -> Floats:
    tables, seeds = games.tables, games.runner.seeds[:, 0]
    lost, actions = np.zeros(len(seeds)), np.zeros(len(seeds), np.int64)
    while len(rows := (~games.stopped).nonzero()[0]):
        actions[rows] = player.lines(tables, rows, seeds[rows])[0][:, 0]
        seeds[rows] += 1
        lost[rows] += games.action_costs()[rows, actions[rows]]
        games.step(actions)
    return lost


class _BatchedPlayer(UserPlayer):
    def ask(self, states: States, seeds: Sequence[int]) -> list[list[Any]]:
        return super().ask(confined(states), seeds)


class _SearchPlayer(UserPlayer):
    """`search_with` searches the whole game. Where it leaves solitaire, its policy chooses."""

    def ask(self, states: States, seeds: Sequence[int]) -> list[list[Any]]:
        actions = np.array([line[0] for line in super().ask(states, seeds)])
        masks = confined(states).action_mask("sensible")
        if (outside := ~ALLOWED[actions]).any():
            priors = self.agent.priors(states[outside])
            actions[outside] = np.where(masks[outside], priors, -1).argmax(axis=1)
        return actions[:, None].tolist()


class _BuiltinPlayer:
    """A built-in agent that is denied every move that solitaire lacks."""

    def __init__(self, agent: Builtin, seed: int) -> None:
        self._agent = denying(agent.seeded(seed), _DENIED)

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        lines, lengths = self._agent.lines(source, games, seeds)
        # With three copies on display, the planners rate a finished workroom above the card.
        ready = source.masks(games, False)[:, _COMPLETE] != 0
        lines[ready, 0], lengths[ready] = _COMPLETE, 1
        return lines, lengths


def _player(given: Any, seed: int) -> HasLines:
    """A player that keeps to solitaire's moves, if it keeps to those that it is shown."""
    agent = make(given, seed)
    if batch_method(agent) is None:
        return UserPlayer(SimpleNamespace(act=lambda game: agent.act(confined(game))))
    if isinstance(agent, Builtin):
        return _BuiltinPlayer(agent, seed)
    return _SearchPlayer(agent) if can(agent, HasSearch) else _BatchedPlayer(agent)
