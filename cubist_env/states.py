"""`States`: many positions as one value, with their chance left explicit."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import CubistError, IllegalMove, one_of, quote, whole_number, whole_numbers
from .encoding.move_features import action_numbers
from .encoding.planes import OBSERVATIONS, observation_bytes
from .formats.notation import next_outcomes
from .formats.packing import Variant, Variants, variants_of
from .game import Game, game_in, is_sensible, refusal
from .kernels.structs import Bytes, Codes, Flags, Floats, Ints
from .packed import OFFSETS, Decks, Packed, Players, dealt, packed, require_memory
from .record import RecordFiles, read_play
from .rules.actions import ACTIONS
from .rules.options import Rules, as_rules
from .rules.state import NONE, STATE
from .rules.symmetry import hash_positions, shuffle_positions
from .rules.transitions import advance, resolve_outcomes, write_chances
from .seeds import Seeds, as_seed, row_seeds

_NO_SEEDS = np.zeros(0, np.int64)


class NoSuchRow(CubistError, IndexError):
    """It is an IndexError too, so that a loop over a `States` ends."""


class States:
    """A batch of positions. It holds no luck, so it is safe to hand to any agent.

    Rows may differ in table size, deck and rules. `states[rows]` gathers rows into a copy, and
    `states[rows] = others` is the only thing that changes one. A wrong action, row or shape raises
    a `CubistError` and changes nothing. Scores and shares are by seat number, with zeros where
    nobody sits. Make one with `deal`, `of`, `concatenate` or `from_records`, or take an env's
    `states`.
    """

    _packed: Packed

    def __new__(cls, *arguments: Any) -> "States":
        if arguments:
            raise CubistError("make a States with States.of(games) or States.deal(count)")
        return _wrap(np.zeros((0, STATE.itemsize), np.uint8), variants_of())

    @staticmethod
    def deal(
        count: int,
        players: Players = 2,
        seed: Seeds = None,
        *,
        deck: Decks = None,
        rules: Rules | None = None,
    ) -> "States":
        """New games: the positions that a `BatchEnv` with this seed starts from.

        Args:
            count: The number of rows.
            players: A table size, or several that the rows take in turn.
            seed: One number, or one for each row. None picks a fresh one.
            deck: A `Deck`, a deck file or a shipped deck's name, or several to take in turn.
            rules: The rule options.
        """
        games = dealt(count, players, deck, as_rules(rules), seed)
        return _without_luck(games.states, games.variants)

    @staticmethod
    def of(games: Game | Iterable[Game]) -> "States":
        """The positions of some games, or of one, without their luck."""
        listed = list(games) if isinstance(games, Iterable) else [games]
        if isinstance(games, str | dict) or not all(isinstance(game, Game) for game in listed):
            raise CubistError(
                f"States.of takes Games, not {quote(games)}; for a position use Game.from_dict, "
                "and for an env its `states`"
            )
        return _join(list(map(packed, listed)))

    @staticmethod
    def concatenate(parts: Iterable["States"]) -> "States":
        """The rows of several `States`, in order."""
        listed = list(parts) if isinstance(parts, Iterable) else [parts]
        return _join([_checked(part) for part in listed])

    @staticmethod
    def from_records(
        folder: RecordFiles, *, unfinished: str = "raise", on_error: str = "raise"
    ) -> tuple["States", Ints, Floats]:
        """A row for each move of some records, in order. They may differ in size, deck and rules.

        Args:
            folder: A folder, whose `.jsonl` files are read in the order of their names. Or a file,
                or a list of folders and files.
            unfinished: For a game that was cut off, saved midway or forfeited: `"raise"` a
                `CubistError`, or `"skip"` it. `"score"` decides the first two kinds by score, and
                skips the third.
            on_error: For a file that is not a sound record: `"raise"` a `CubistError`, or `"skip"`.

        Returns:
            The position before each move, its action, and each seat's share of the win at the
                end of that game, as (n, largest table).
        """
        unfinished = one_of("unfinished", unfinished, ("raise", "skip", "score"))
        skip_bad = one_of("on_error", on_error, ("raise", "skip")) == "skip"
        play, actions, shares = read_play(folder, unfinished, skip_bad)
        return _without_luck(play.states, play.variants), actions, shares

    def __len__(self) -> int:
        return len(self._packed.states)

    def __getitem__(self, rows: Any) -> "States":
        return _wrap(self._packed.states.take(self._rows(rows), 0), self._packed.variants)

    def __setitem__(self, rows: Any, others: "States") -> None:
        rows, theirs, ours = self._rows(rows), _checked(others), self._packed
        if len(others) not in (1, len(rows)):
            raise CubistError(f"{len(others):,} positions cannot fill {len(rows):,} rows")
        variants, places = ours.variants.joined(theirs.variants)
        if variants is not theirs.variants or others is self:
            theirs = Packed(theirs.states.copy(), variants)
            theirs.fields["deck"] = places[theirs.fields["deck"]]
        ours.states[rows] = theirs.states
        if variants is not ours.variants:
            ours.variants = variants_of(*_keep_used(ours.states, variants))

    def _rows(self, rows: Any) -> Ints:
        """Row numbers from a number, a slice, numbers or a flag a row."""
        if isinstance(rows, tuple):
            raise CubistError(f"a States has one axis, so give rows as a list, not {quote(rows)}")
        try:
            given = rows if isinstance(rows, slice) else np.atleast_1d(rows)
            empty = isinstance(given, np.ndarray) and given.shape == (0,)
            numbers = self._packed.rows[slice(0) if empty else given]
        except (IndexError, TypeError, ValueError) as error:
            raise NoSuchRow(f"{self!r} has no such rows as {quote(rows)}: {error}") from None
        if numbers.ndim != 1:
            raise CubistError(f"rows must have one axis, not the shape {numbers.shape}")
        return np.ascontiguousarray(numbers)

    def game(self, row: int, seed: int | None = 0) -> Game:
        """Make a `Game` from one row. A row where a roll or a draw is due is refused.

        `seed` decides the game's rolls and draws. None picks a fresh one.
        """
        row = whole_number("row", row, -len(self), len(self) - 1) % len(self)
        if self[row].is_chance[0]:
            raise CubistError(f"row {row} waits for a roll or a draw: sample() it first")
        return game_in(self._packed, row).copy(as_seed(seed))

    def _column(self, name: str) -> Ints:
        return self._packed.states[:, OFFSETS[name]].astype(np.int64)

    @property
    def player(self) -> Ints:
        """(n,): the seat to move. Where chance is due, it is whoever moves after it."""
        return self._column("current")

    @property
    def players(self) -> Ints:
        """(n,): the size of each table."""
        return self._column("players")

    @property
    def turn(self) -> Ints:
        """(n,): the number of turns that have ended."""
        return self._packed.fields["turn"].copy()

    @property
    def is_chance(self) -> Flags:
        """(n,): whether a roll or a draw comes before the next move."""
        write_chances(self._packed.states, chances := np.empty(len(self), np.int64))
        return chances != 0

    @property
    def is_over(self) -> Flags:
        """(n,): whether the game has ended. There is no limit on rounds."""
        return self._column("over") != 0

    @property
    def scores(self) -> Ints:
        """(n, largest table): each seat's points."""
        return self._packed.scores(self._packed.rows)

    @property
    def shares(self) -> Floats:
        """(n, largest table): each seat's share of the win, which is zero until the end."""
        return self._packed.shares(self._packed.rows) * self.is_over[:, None]

    def action_mask(self, mask: str = "legal") -> Flags:
        """(n, 672) bools, as a `Game`'s. A row is empty where chance is due or the game is over."""
        return self._packed.masks(self._packed.rows, is_sensible(mask)).view(bool)

    def observe(self, seat: ArrayLike | None = None, observation: str = "int8") -> Any:
        """(n, size): the envs' observation, which a row where chance is due has too.

        Args:
            seat: Whose view it is: one seat, or one for each row. By default the mover's.
            observation: `"int8"`, `"float"` for the envs' scaled float32 form, or `"planes"` for a
                dict of `planes` and `vector`. `+rules` after any of them adds every rule option.
        """
        form = one_of("observation", observation, OBSERVATIONS)
        if seat is None:
            seats = self.player
        else:
            is_one = np.isscalar(seat) or getattr(seat, "ndim", 1) == 0
            seats = whole_numbers("seats", [seat] * len(self) if is_one else seat, len(self))
            if len(wrong := np.flatnonzero((seats < 0) | (seats >= self.players))):
                raise CubistError(f"row {wrong[0]} has no seat {seats[wrong[0]]}")
        require_memory(len(self), observation_bytes(form))
        return self._packed.observe_as(form, self._packed.rows, seats)

    def keys(self) -> NDArray[np.uint64]:
        """(n,): a hash that is equal for equal positions, decks and rules."""
        keys = np.empty(len(self), np.int64)
        hash_positions(self._packed.states, self._packed.variants.keys, keys)
        return keys.view(np.uint64)

    def apply(self, actions: ArrayLike) -> "States":
        """Each row after its move alone. Where that brings a roll or a draw, `is_chance` is set.

        `actions` has a legal action for each row, or -1 to leave the row as it is.
        """
        return self._advance(self._packed.rows, actions, _NO_SEEDS)

    def sample(self, seed: Seeds) -> "States":
        """Each row after all the chance that is due there, drawn for each row on its own.

        `seed` is one number, or one for each row. None picks a fresh one.
        """
        return self.step(np.full(len(self), NONE), seed)

    def step(self, actions: ArrayLike, seed: Seeds, rows: Any = None) -> "States":
        """The same as `states[rows].apply(actions).sample(seed)`, in one copy.

        `rows` may repeat, and are by default all.
        """
        rows = self._packed.rows if rows is None else self._rows(rows)
        return self._advance(rows, actions, row_seeds(seed, len(rows)))

    def _advance(self, rows: Ints, actions: Any, seeds: Ints) -> "States":
        states, variants = self._packed.states, self._packed.variants
        actions = whole_numbers("actions", actions, len(rows))
        after = np.empty((len(rows), states.shape[1]), np.uint8)
        index = advance(states, variants.cards, rows, actions, seeds, after)
        if index == NONE:
            return _wrap(after, variants)
        row, action = int(rows[index]), int(actions[index])
        if self[row].is_chance[0]:
            raise IllegalMove(f"row {row} waits for a roll or a draw, so its action must be -1")
        raise IllegalMove(f"row {row}: {refusal(self.game(row, 0), action)}")

    def _require_room(self, successors: int) -> None:
        """A search that expands every row fills any memory within a few moves."""
        require_memory(len(self), successors * STATE.itemsize // max(len(self), 1))

    def children(self, mask: str = "legal") -> tuple[Ints, Ints, "States"]:
        """For every move of every row: the row, the action, and the position that `apply` gives.

        They are ordered by row and then by action.
        """
        rows, actions = np.divmod(np.flatnonzero(self.action_mask(mask)), ACTIONS)
        self._require_room(len(rows))
        return rows, actions, self._advance(rows, actions, _NO_SEEDS)

    def outcomes(self) -> tuple[Ints, Floats, "States"]:
        """For all that a roll or draw that is due can bring: its row, probability and position.

        They are ordered by row, and then as `Game.chances` lists them. More chance may be due in
        the positions.
        """
        rows, outcomes, odds = next_outcomes(self._packed.states, self._packed.variants.cards)
        self._require_room(len(rows))
        after = self[rows]
        resolve_outcomes(after._packed.states, after._packed.variants.cards, outcomes)
        return rows, odds, after

    def move_features(self, mask: str = "sensible") -> tuple[Ints, Ints, Codes]:
        """For every move, in the order of `children`: its row, its action, and its 64 features."""
        features, offsets = self._packed.packed_features(self._packed.rows, is_sensible(mask))
        rows = np.repeat(self._packed.rows, np.diff(offsets))
        return rows, action_numbers(features), features

    def shuffled(self, seed: Seeds) -> tuple["States", Ints]:
        """An equivalent position for each row, drawn at random, to augment training data with.

        Each workroom is turned, or mirrored if the rules allow. Each seat's workrooms may change
        places, and the cards on display change slots. `seed` is as for `sample`.

        Returns:
            The positions, and (n, 672) actions: a row's action `a` becomes `perm[row, a]`. Each
                row of `perm` has every action once.
        """
        states, variants = self._packed.states, self._packed.variants
        seeds = row_seeds(seed, len(self))
        require_memory(len(self), STATE.itemsize + 8 * ACTIONS)
        twins, perm = np.empty_like(states), np.empty((len(self), ACTIONS), np.int64)
        shuffle_positions(states, variants.cards, seeds, twins, perm)
        return _wrap(twins, variants), perm

    def __getstate__(self) -> dict[str, Any]:
        states = self._packed.states.copy()
        used = _keep_used(states, self._packed.variants)
        return {"version": 1, "states": states, "variants": [(*each,) for each in used]}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._packed = Packed(np.array(saved["states"]), variants_of(*saved["variants"]))

    def __repr__(self) -> str:
        return f"<States of {len(self):,} rows>"


def _wrap(states: Bytes, variants: Variants) -> States:
    wrapped = object.__new__(States)
    wrapped._packed = Packed(states, variants)
    return wrapped


def _checked(states: Any) -> Packed:
    if not isinstance(states, States):
        raise CubistError(f"expected a States, not {quote(states)}; for Games use States.of")
    return states._packed


def _without_luck(states: Bytes, variants: Variants) -> States:
    states[:, : OFFSETS["deck"]] = 0
    return _wrap(states, variants)


def _keep_used(states: Bytes, variants: Variants) -> list[Variant]:
    """The variants that some row has. The rows are renumbered to suit."""
    places = Packed(states, variants).fields["deck"]
    used, places[:] = np.unique(places, return_inverse=True)
    return [variants.listed[each] for each in used]


def _join(parts: list[Packed]) -> States:
    if not parts:
        return States()
    states = np.concatenate([part.states for part in parts])
    kinds = dict.fromkeys(part.variants for part in parts)
    variants = variants_of(*dict.fromkeys(each for kind in kinds for each in kind.listed))
    if len(kinds) > 1:
        places = {kind: variants.joined(kind)[1] for kind in kinds}
        decks = [places[part.variants][part.fields["deck"]] for part in parts]
        Packed(states, variants).fields["deck"] = np.concatenate(decks)
        variants = variants_of(*_keep_used(states, variants))
    return _without_luck(states, variants)


def states_in(source: Packed, games: Ints) -> States:
    """A copy of some rows, without their luck."""
    return _without_luck(source.states.take(games, 0), source.variants)


packed.register(States, _checked)
