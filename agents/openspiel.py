"""Cubist for OpenSpiel. Importing this module registers the game `python_cubist`."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from cubist_env import CubistError, Deck, Game, IllegalMove, Move, Rules
from cubist_env.checks import one_of, whole_number
from cubist_env.encoding.observation import OBSERVATION
from cubist_env.game import MASKS
from cubist_env.packed import ONLY_ROW, packed
from cubist_env.rules.actions import ACTIONS
from cubist_env.rules.options import OPTIONS
from cubist_env.rules.state import ARTIST_SLOTS, SCULPTURE_SLOTS, SEATS
from cubist_env.rules.transitions import rolls_of

from .extras import require

require("openspiel")

import pyspiel  # noqa: E402
from open_spiel.python.algorithms import mcts  # noqa: E402
from open_spiel.python.observation import IIGObserverForPublicInfoGame  # noqa: E402

__all__ = ["MCTSBot"]


def _parameters(rules: Rules) -> dict[str, Any]:
    """OpenSpiel has no lists, and its commas set parameters apart, so seats take slashes."""
    return vars(rules) | {"first_roll": "/".join(map(str, rules.first_roll))}


_DEFAULTS = {
    "players": 2,
    "deck": "standard",
    **_parameters(Rules()),
    "mask": "legal",
    "max_rounds": 60,
}
_TYPE = pyspiel.GameType(
    short_name="python_cubist",
    long_name="Cubist",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.PERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=SEATS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_DEFAULTS,
)
# OpenSpiel needs a bound on a game's length, so a game also stops at this many moves a turn.
_MOVES_A_TURN = 50
_FACES = range(1, 7)

Chances = tuple[tuple[Any, float], ...]


class _SpielGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None, deck: Deck | None = None) -> None:
        params = dict(params or {})
        given: dict[str, Any] = _DEFAULTS | params
        if given["deck"] == _DEFAULTS["deck"]:  # OpenSpiel passes a default as if it were given
            given["deck"] = Deck.standard()
        given["first_roll"] = OPTIONS["first_roll"].parse(given["first_roll"])
        rules = Rules(**{name: given[name] for name in OPTIONS})
        self.model = Game(given["players"], 0, deck=deck or given["deck"], rules=rules)
        self.mask = one_of("mask", given["mask"], MASKS)
        self.turns = given["players"] * whole_number("max_rounds", given["max_rounds"], 1, 100_000)
        deck = self.model.deck
        # A chance action is a place in this list. Piles may share an id, and then share its place.
        piles: tuple[Any, ...] = deck.sculptures, deck.artists, deck.museums
        cards = [card.id for pile in piles for card in pile]
        self.outcomes = list(dict.fromkeys([*rolls_of(2), *_FACES, *cards]))
        if rules.first_roll != Rules().first_roll:
            self.outcomes += [*rolls_of(1), *rolls_of(3)]
        self.numbers = {outcome: number for number, outcome in enumerate(self.outcomes)}
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=len(self.outcomes),
            num_players=given["players"],
            min_utility=-1 / (given["players"] - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=self.turns * _MOVES_A_TURN,
        )
        if "first_roll" in params:  # OpenSpiel would read a lone digit back as a number
            params["first_roll"] = _parameters(rules)["first_roll"]
        super().__init__(_TYPE, info, params)
        self.first = self.deal(())  # made once, since every clone begins as a new state

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own way copies only the part that is in C++."""
        return _SpielGame, (self.get_parameters(), self.model.deck)

    def new_initial_state(self) -> "_SpielState":
        return _SpielState(self)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Any:
        if kind is None or (kind.public_info and not kind.perfect_recall):
            return _Observer()
        return IIGObserverForPublicInfoGame(kind, params)

    def max_chance_nodes_in_history(self) -> int:
        return 10 + 3 * self.max_game_length()

    def deal(self, given: tuple[Any, ...]) -> "_Node":
        """Set-up: the museum, its cornerstone, the sculptures, the artists and the first roll."""
        deck, players = self.model.deck, self.model.players
        sculptures, artists = (
            given[2:][:SCULPTURE_SLOTS],
            given[2:][SCULPTURE_SLOTS:][:ARTIST_SLOTS],
        )
        museums = {card.id: card for card in deck.museums if card.players == players}
        sculpture_pile = [card.id for card in deck.sculptures if card.id not in sculptures]
        artist_pile = [card.id for card in deck.artists if card.id not in artists]
        first = rolls_of(self.model.rules.first_roll[0])
        rolls = [roll for roll, ways in first.items() for _ in range(ways)]
        piles: list[Any] = [list(museums), _FACES, *[sculpture_pile] * SCULPTURE_SLOTS]
        piles += [*[artist_pile] * ARTIST_SLOTS, rolls]
        if len(given) < len(piles):
            pile = piles[len(given)]
            chances = tuple((each, pile.count(each) / len(pile)) for each in dict.fromkeys(pile))
            return _Node(None, given=given, chances=chances)
        cornerstone = "{},{}".format(*museums[given[0]].cornerstone)
        position = self.model.to_dict()
        position["tray"] = list(given[-1])
        position["museum"] = {
            "card": given[0],
            "columns": {cornerstone: {"value": given[1], "owners": [None]}},
        }
        position["sculptures"] = {"display": sculptures, "deck": sculpture_pile}
        display = [{"card": card, "bid": None} for card in artists]
        position["artists"] |= {"display": display, "deck": artist_pile}
        return self.start_from(Game.from_dict(position, 0, deck=deck))

    def start_from(self, game: Game) -> "_Node":
        return _Node(game, last_turn=game.turn + self.turns, moves_left=self.max_game_length())


@dataclass(frozen=True)
class _Node:
    """A position, and the move whose luck is being decided. Nothing in it is ever changed."""

    game: Game | None  # None during the set-up
    move: int | None = None
    given: tuple[Any, ...] = ()
    chances: Chances = ()
    last_turn: int = 0
    moves_left: int = 0

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Node":
        return self  # OpenSpiel clones a state by a deep copy

    def after(self, move: int, given: tuple[Any, ...]) -> "_Node":
        assert self.game
        if chances := tuple(self.game.chances(move, given)):
            return replace(self, move=move, given=given, chances=chances)
        game = self.game.copy(0)
        game.play(move, given)
        return _Node(game, last_turn=self.last_turn, moves_left=self.moves_left - 1)


class _SpielState(pyspiel.State):
    def __init__(self, game: _SpielGame) -> None:
        super().__init__(game)
        self.node: Any = game.first

    def current_player(self) -> int:
        if self.node.chances:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else self.node.game.current_player

    def is_terminal(self) -> bool:
        node, game = self.node, self.node.game
        return not node.chances and (
            game.is_over or not node.moves_left or game.turn >= node.last_turn
        )

    def _legal_actions(self, player: int) -> list[int]:
        return [int(move) for move in self.node.game.legal_moves(self.get_game().mask)]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        numbers = self.get_game().numbers
        return sorted((numbers[outcome], chance) for outcome, chance in self.node.chances)

    def _apply_action(self, action: int) -> None:
        node = self.node
        if self.is_terminal():
            raise IllegalMove("the game has ended")
        if not node.chances:
            self.node = node.after(action, ())
            return
        if action not in dict(self.chance_outcomes()):
            raise IllegalMove(f"{action} is not among the outcomes of this chance node")
        given = (*node.given, self.get_game().outcomes[action])
        self.node = node.after(node.move, given) if node.game else self.get_game().deal(given)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != pyspiel.PlayerId.CHANCE:
            return str(Move.parse(action))
        outcome = self.get_game().outcomes[action]
        if isinstance(outcome, tuple):
            return " ".join(map(str, ["roll", *outcome]))
        return f"draw {outcome}" if isinstance(outcome, str) else f"cornerstone {outcome}"

    def returns(self) -> list[float]:
        if self.node.game is None:
            return [0.0] * self.get_game().num_players()
        return list(packed(self.node.game).standings(ONLY_ROW, 0.0)[0].tolist())

    def __str__(self) -> str:
        node = self.node
        if node.game is None:
            return f"Setting up: {list(node.given)}"
        waiting = f"\nAfter {Move.parse(node.move)}: {list(node.given)}" if node.chances else ""
        return f"{node.game}{waiting}"


class _Observer:
    """The envs' observation. At a chance node it shows the position before the move."""

    def __init__(self) -> None:
        self.tensor = np.zeros(OBSERVATION.size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: _SpielState, player: int) -> None:
        self.tensor[:] = state.node.game.observe(player) if state.node.game else 0

    def string_from(self, state: _SpielState, player: int) -> str:
        return str(state)


@lru_cache(maxsize=8)
def _searched_game(players: int, deck: Deck, rules: Rules) -> _SpielGame:
    params = {"players": players, "mask": "sensible", **_parameters(rules)}
    return _SpielGame(params, deck)


class MCTSBot:
    """OpenSpiel's Monte Carlo tree search, over the sensible moves and with random rollouts."""

    def __init__(self, seed: int = 0, simulations: int = 50) -> None:
        self._simulations = whole_number("simulations", simulations, 2)
        self._random = np.random.RandomState(whole_number("seed", seed, 0) % 2**32)

    def act(self, game: Game) -> Move:
        """The move that a new search from this position chooses."""
        if not (moves := game.legal_moves("sensible")):
            raise CubistError("there is no move to make: the game is over")
        if len(moves) == 1:
            return moves[0]
        rules = _searched_game(game.players, game.deck, game.rules)
        state = rules.new_initial_state()
        state.node = rules.start_from(game.copy(0))
        rollouts = mcts.RandomRolloutEvaluator(1, self._random)
        search = mcts.MCTSBot(rules, 2, self._simulations, rollouts, random_state=self._random)
        return Move.parse(search.step(state))


pyspiel.register_game(_TYPE, _SpielGame)
