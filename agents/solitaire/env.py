"""`Cubist-Solitaire-v0`: one-seat games in which only the moves of solitaire are on offer."""

from functools import cached_property
from typing import Annotated, Any, TypeVar, Unpack

import numpy as np

from cubist_env import CubistError, Game, Move, States
from cubist_env.declared import Option, choice, settle
from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.envs.options import redeclared
from cubist_env.envs.stepping import Lines
from cubist_env.envs.tables import Positions, Tables
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Codes, Flags, Floats, Ints
from cubist_env.packed import Decks, Packed, packed
from cubist_env.rules.actions import ACTIONS, END, FIRST, KIND_OF
from cubist_env.seeds import Seeds, derive_seeds
from cubist_env.states import states_in

from ..solo.env import CubistEnv
from ..solo.games import OneSeatOptions, SoloGames
from ..solo.vector import CubistVectorEnv
from .solver import optimum
from .task import ALLOWED, MOST_TURNS, CardsLike, deck_of, read_cards, workroom_a

T = TypeVar("T", Game, States)

_ABANDON = int(Move.parse("abandon A"))
_CARD_SALT = 1 << 35
_AT_ONCE = 256  # rows, since each of their moves takes a whole state
_ROUNDING = 1e-9  # above the solver's error, so that equally good moves all cost exactly 0


class Confined(Packed):
    """Positions whose masks and move features are those of solitaire."""

    def masks(self, games: Ints, sensible: bool) -> Codes:
        masks = legal = super().masks(games, False)
        if sensible:
            masks = super().masks(games, True)
            # The game's mask keeps a workroom of three dice that fits, which may not be best.
            masks[:, _ABANDON] |= legal[:, _ABANDON] & self.fields["tray"][games].any(axis=1)
        masks &= ALLOWED
        return masks

    def packed_features(
        self, games: Ints, sensible: bool, out: Codes | None = None
    ) -> tuple[Codes, Ints]:
        masks, (features, _) = self.masks(games, sensible), super().packed_features(games, False)
        kept = masks[super().masks(games, False) != 0] != 0
        offsets = np.append(0, masks.sum(axis=1, dtype=np.int64).cumsum())
        return features.compress(kept, 0, None if out is None else out[: offsets[-1]]), offsets

    def move_features(self, games: Ints, sensible: bool, out: Codes | None = None) -> Codes:
        features, offsets = self.packed_features(games, sensible)
        out = np.empty((len(games), MAX_MOVES, MOVE.size), np.int8) if out is None else out
        out.fill(0)
        out[np.arange(MAX_MOVES) < np.diff(offsets)[:, None]] = features
        return out


def confined(positions: T) -> T:
    """Make a `Game` or a `States` list only solitaire's moves. Its copies are ordinary ones."""
    packed(positions).__class__ = Confined
    return positions


class SolitaireTables(Confined, Tables):
    """It has a deck for each card, and draws one of them for each episode."""

    @cached_property
    def _first_deal(self) -> Any:
        return packed(Game(2, 0, deck=self.variants.listed[0].deck)).fields

    def deal(self, games: Ints) -> None:
        draws = derive_seeds(self.series[games], _CARD_SALT + self.dealt[games])
        self.fields["deck"][games] = draws % len(self.variants.listed)
        super().deal(games)
        # These play no part, so a learner would see only noise in them.
        for name in ("artists", "museum"):
            self.fields[name][games] = self._first_deal[name]

    def completed(self) -> Flags:
        return self.fields["seats"]["sculptures"][:, 0] != 0

    def turns(self) -> Ints:
        """The player's turns that are over, with any that completed the card."""
        return (self.fields["turn"] + 1) // 2 + self.completed()

    def running(self) -> Flags:
        return super().running() & ~self.completed()

    def game(self, row: int, source: Packed | None = None) -> Game:
        return confined(super().game(row, source))

    def shown_game(self, row: int, source: Packed | None = None) -> Game:
        return confined(super().shown_game(row, source))

    def positions(self) -> States:
        return confined(super().positions())

    def _illegal(self, actions: Ints) -> tuple[Flags, int]:
        found = super()._illegal(actions)[0] | ~ALLOWED.take(actions, mode="clip")
        return found, int(found.sum())

    def objection(self, row: int, action: int) -> str:
        if 0 <= action < ACTIONS and not ALLOWED[action]:
            return f"{MOVES[action]}: solitaire has only end, and build, abandon and complete in A"
        return super().objection(row, action)


class _Passing:
    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        return np.full((len(games), 1), FIRST.end, np.int16), np.ones_like(games)


class SolitaireOptions(OneSeatOptions, total=False):
    deck: Annotated[Decks, redeclared("deck", None, help="The deck whose ids `cards` holds.")]
    reward: Annotated[
        str,
        Option(
            "finish",
            choice("finish", "turns"),
            '`"finish"` pays only for completing the card: 1 in the first turn, and 0.01 less in '
            'each later one. `"turns"` pays -1 a turn, and is for a learner with no discount. A '
            "forfeit pays as a card that is never completed does.",
        ),
    ]


class SolitaireGames(SoloGames):
    _TABLES = SolitaireTables
    tables: SolitaireTables

    def __init__(self, count: int, cards: CardsLike, **given: Unpack[SolitaireOptions]) -> None:
        settled = settle(SolitaireOptions, given)
        self._pays_turns = settled.pop("reward") == "turns"
        self._cards = read_cards(cards, settled["deck"])
        settled |= {"deck": list(map(deck_of, self._cards)), "seat": 0, "max_rounds": MOST_TURNS}
        passing: Any = _Passing()
        super().__init__(count, 2, passing, **settled)

    def opponents_in(self, row: int) -> list[int]:
        return []

    def set_opponents(self, opponents: Any) -> None:
        if not isinstance(opponents, _Passing):
            raise CubistError("solitaire has no opponents")
        self.runner.players, self._chances = [opponents], np.ones(1)

    def reset(self, seed: Seeds, positions: Positions = None, games: Ints | None = None) -> None:
        given = positions if isinstance(positions, list | tuple) else [positions]
        if any(each is not None for each in given):
            raise CubistError("solitaire starts from an empty workroom, and takes no position")
        super().reset(seed, None, games)

    def _standings_now(self, games: Ints) -> Floats:
        turns = self.tables.turns()[games]
        if self._pays_turns:
            return (-turns).astype(np.float64)
        # Nothing is negative, so no discount makes it pay to put a turn's end off.
        return self.tables.completed()[games] * (MOST_TURNS + 1 - turns) / MOST_TURNS

    def _finished(self) -> Flags:
        return self.tables.completed()

    def step(self, actions: Any) -> tuple[Floats, Flags, Flags]:
        rewards, terminated, truncated = super().step(actions)
        # A forfeit pays as if every turn that is left were wasted, so it never beats building.
        for row in self._objections:
            rewards[row] = -MOST_TURNS - self._standings[row] if self._pays_turns else 0
        return rewards, terminated, truncated

    def _outcomes(self, games: Ints, forfeited: Flags, numeric: bool) -> list[dict[str, Any]]:
        places = self.tables.fields["deck"][games].tolist()
        turns = np.where(forfeited, MOST_TURNS, self.tables.turns()[games]).tolist()
        cards = places if numeric else [self._cards[place].id for place in places]
        return [{"card": card, "turns": taken} for card, taken in zip(cards, turns, strict=True)]

    def action_costs(self) -> Floats:
        """(rows, 672). An episode that has stopped has no legal action."""
        self.tables.require_reset()
        costs = np.full((len(self.stopped), ACTIONS), np.inf)
        games = (~self.stopped).nonzero()[0]
        for part in np.array_split(games, 1 + len(games) // _AT_ONCE):
            costs[part] = _costs(self.tables, part)
        return costs


def _costs(tables: SolitaireTables, games: Ints) -> Floats:
    """(games, 672): the expected turns lost by each action, or infinity if it is illegal."""
    rows, actions, children = confined(states_in(tables, games)).children()
    after = packed(children).fields
    ends, player = KIND_OF[actions] == END, after["seats"][:, 0]
    dice = np.where(ends[:, None], player["storeroom"], after["tray"])
    turns = np.ones(len(rows))  # for a move that completes the card
    for place in np.unique(after["deck"]):
        deck, rules = tables.variants.listed[place]
        these = (after["deck"] == place) & (player["sculptures"] == 0)
        best = optimum(deck.sculptures[0].shape, rules)
        left = best.turns_left(workroom_a(after)[these], dice[these], after["rolled"][these])
        turns[these] = ends[these] + left
    least = np.full(len(games), np.inf)
    np.minimum.at(least, rows, turns)
    costs, lost = np.full((len(games), ACTIONS), np.inf), turns - least[rows]
    costs[rows, actions] = np.where(lost < _ROUNDING, 0, lost)
    return costs


class SolitaireEnv(CubistEnv):
    """Build one card alone, in as few turns as possible. An episode has 100 at most.

    It has the methods of `CubistEnv`, but starts from no position. An episode's last info has its
    `card` and its `turns`.

    Args:
        cards: The cards from which each episode draws one: ids in the deck, or `Sculpture`s. By
            default all of the deck's. Each has at most 9 dice.
    """

    _games: SolitaireGames

    def __init__(self, cards: CardsLike = None, **given: Unpack[SolitaireOptions]) -> None:
        self._set_up(SolitaireGames(1, cards, **given))

    def action_costs(self) -> Floats:
        """(672,): the expected turns that each action loses. It is infinite if illegal."""
        return self._games.action_costs()[0]


class SolitaireVectorEnv(CubistVectorEnv):
    """Many `SolitaireEnv`s, stepped in one call as the rows of a `CubistVectorEnv` are.

    Its infos hold only numbers, so `card` is a place in `cards`.
    """

    _games: SolitaireGames

    def __init__(
        self,
        num_envs: int = 1,
        cards: CardsLike = None,
        *,
        max_episode_steps: int | None = None,
        **given: Unpack[SolitaireOptions],
    ) -> None:
        self._set_up(SolitaireGames(num_envs, cards, **given), max_episode_steps)

    def action_costs(self) -> Floats:
        """(rows, 672): the expected turns that each action loses. It is infinite if illegal."""
        return self._games.action_costs()
