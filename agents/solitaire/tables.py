"""The game's tables, with only solitaire's moves on offer."""

from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from cubist_env import Game, Move, States
from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.envs.tables import Tables
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Codes, Flags, Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import ACTIONS
from cubist_env.seeds import derive_seeds

from .task import ALLOWED

T = TypeVar("T", Game, States)

_ABANDON = int(Move.parse("abandon A"))
_CARD_SALT = 1 << 35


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
