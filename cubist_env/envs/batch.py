"""`BatchEnv`: many games, each at its own mover, and the `Step` that shows them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from ..checks import CubistError, one_of, quote, whole_number
from ..declared import settle
from ..encoding.move_features import MAX_MOVES, MOVE
from ..encoding.planes import SHAPES, each_part, features_form, flat_fields
from ..game import Game
from ..kernels.structs import Ints
from ..kernels.threads import share_rows
from ..packed import Packed, Players, packed, require_rows
from ..rules.actions import ACTIONS
from ..rules.scoring import forfeit_payoff
from ..seeds import Seeds
from ..states import States
from .options import BatchOptions, Options
from .stepping import Arrays, play_at_random, step_batch
from .tables import Positions, Tables

_KERNEL_OUTPUTS = ("observation", "action_mask", "player", "rewards", "terminated", "truncated")
_INT8 = np.dtype(np.int8)
_USUAL_MOVES = 40  # well above the mean of any mask

Shapes = dict[str, tuple[tuple[int, ...], np.dtype[Any]]]


@dataclass(frozen=True, slots=True)
class Step:
    """A row for each game. Where a game has just stopped, all that it shows is of the next one.

    Attributes:
        observation: (games, size), from the mover's seat, or a dict of `planes` and `vector`.
        action_mask: (games, 672).
        move_features: (games, 200, 64), or (moves, 64) if they are packed, or None unless they
            were asked for.
        player: (games,): the seat to move.
        rewards: (games, players), by seat.
        terminated: (games,): whether the game ended.
        truncated: (games,): whether it was cut off.
        forfeited: (games,): whether it was terminated by an illegal action.
        move_offsets: (games + 1,) if the move features are packed, or else None. Game N has the
            rows from `move_offsets[N]` up to `move_offsets[N + 1]`, in the order of its actions.
    """

    observation: Any
    action_mask: NDArray[np.int8]
    move_features: NDArray[Any] | None
    player: NDArray[np.int64]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    forfeited: NDArray[np.bool_]
    move_offsets: NDArray[np.int64] | None = None


class BatchEnv:
    """Steps many games in one call. A game that stops is dealt anew in the same step.

    Args:
        num_games: The number of rows, each of which plays one game after another.
        players: A table size from 2 to 4, or several that the rows take in turn.
    """

    def __init__(self, num_games: int, players: Players = 2, **given: Unpack[BatchOptions]) -> None:
        settled = settle(BatchOptions, given)
        self._options = options = Options(settled)
        options.require_memory(num_games, moves=_USUAL_MOVES if options.packed else MAX_MOVES)
        deck, rules, threads = settled["deck"], settled["rules"], settled["threads"]
        self._tables = Tables(num_games, players, deck, rules, options.rounds, threads)
        self._tables.offers_sensible = options.sensible
        require_rows(len(self), players, deck)
        self._finished = self._no_games()

    def __len__(self) -> int:
        return len(self._tables.rows)

    def _no_games(self) -> Packed:
        tables = self._tables
        return Packed(np.zeros(tables.states.shape, np.uint8), tables.variants, tables.seats)

    @property
    def states(self) -> States:
        """A copy of the positions in play, without their luck."""
        return self._tables.positions()

    @property
    def seeds(self) -> NDArray[np.int64]:
        """For each row, the seed with which a `Game` has the luck of the game now in play."""
        return self._tables.fields["seed"].copy()

    def reset(
        self,
        seed: Seeds = None,
        positions: Positions = None,
        *,
        out: Step | Mapping[str, Any] | None = None,
    ) -> Step:
        """Start every game.

        Args:
            seed: One number, from which each row gets a series of games, or a number a row. With
                None the rows go on with their series.
            positions: Where to start instead of a deal: one position or one a row, each a `Game`,
                its `to_dict()` or a position file. Or a `States`.
            out: Arrays to write into, as for `step`.
        """
        own = _own_arrays(out, self._shapes)
        self._tables.reset(seed, positions)
        self._finished = self._no_games()
        return self._present(own)

    def play_randomly(self, moves: int) -> Step:
        """Make so many random moves from the mask in every game, with no observations between.

        It spreads a new batch over all stages of play. The step that it gives has no rewards.
        """
        self._tables.require_reset()
        arguments = *self._kernel_arguments(), whole_number("moves", moves, 0, 1 << 40)
        share_rows(partial(play_at_random, *arguments), len(self), self._tables.threads)
        self._tables.offered[:] = 0
        return self._present({})

    def _kernel_arguments(self) -> tuple[Arrays, tuple[bool, float, int]]:
        tables, options = self._tables, self._options
        arrays = tables.states, tables.variants.cards, tables.series, tables.dealt, tables.offered
        settings = options.sensible, options.per_point, options.rounds
        return (*arrays, self._finished.states), settings

    @cached_property
    def _kernel_form(self) -> str:
        return self._options.observation.replace("planes", "int8")

    @cached_property
    def _shapes(self) -> Shapes:
        fields = flat_fields(self._options.observation)
        games, seen = len(self), self._options.formed(fields, fields.high).dtype
        shapes: dict[str, tuple[Any, Any]] = {
            "observation": ((games, fields.size), seen),
            "action_mask": ((games, ACTIONS), np.int8),
            "player": ((games,), np.int64),
            "rewards": ((games, self._tables.seats), np.float32),
            **dict.fromkeys(("terminated", "truncated", "forfeited"), ((games,), bool)),
        }
        if self._options.observation.startswith("planes"):
            shapes["planes"] = (games, *SHAPES["planes"]), seen
            shapes["vector"] = shapes.pop("observation")
        if self._options.packed:
            shapes["move_features"] = (games * MAX_MOVES, MOVE.size), seen
            shapes["move_offsets"] = (games + 1,), np.int64
        elif self._options.move_features:
            shapes["move_features"] = (games, MAX_MOVES, MOVE.size), seen
        return {name: (shape, np.dtype(kind)) for name, (shape, kind) in shapes.items()}

    def _outputs(self, own: Mapping[str, Any]) -> dict[str, Any]:
        """The arrays that kernels write: the caller's where they can be, and otherwise new ones."""
        arrays, codes = {}, ((len(self), flat_fields(self._kernel_form).size), _INT8)
        for name in _KERNEL_OUTPUTS:
            shape, kind = codes if name == "observation" else self._shapes[name]
            fits = name in own and own[name].dtype == kind
            arrays[name] = own[name] if fits else np.empty(shape, kind)
        for name in ("rewards", "terminated", "truncated"):
            arrays[name].fill(0)
        return arrays

    def _step_of(self, arrays: dict[str, Any], own: Mapping[str, Any]) -> Step:
        """Add the move features, and put everything in its form and in the caller's arrays."""
        tables, options = self._tables, self._options
        if (form := options.observation).startswith("planes"):
            arrays["observation"] = tables.planes(tables.rows, arrays["player"], form, dict(own))
            own = {name: array for name, array in own.items() if name not in SHAPES}
        else:
            tables.show_rules(form, arrays["observation"], tables.rows, arrays["player"])
            arrays["observation"] = options.formed(flat_fields(form), arrays["observation"])
        arrays["move_features"] = None
        if options.move_features:
            target = own.get("move_features") if features_form(form) == "int8" else None
            arrays |= options.features(tables, tables.rows, options.packed, target)
        for name, array in own.items():
            if not np.may_share_memory(made := arrays[name], array):
                arrays[name] = array if array.shape == made.shape else array[: len(made)]
                arrays[name][...] = made
        return Step(**arrays)

    def _present(self, own: Mapping[str, Any]) -> Step:
        tables, arrays = self._tables, self._outputs(own)
        arrays["player"][:] = tables.fields["current"]
        arrays["forfeited"] = np.zeros(len(self), bool)
        arrays["observation"] = tables.observe(tables.rows, arrays["player"], self._kernel_form)
        arrays["action_mask"] = tables.masks(tables.rows, self._options.sensible)
        return self._step_of(arrays, own)

    def step(self, actions: Any, *, out: Step | Mapping[str, Any] | None = None) -> Step:
        """Play one action in each game. If one is refused, no game changes.

        Args:
            actions: A whole number a row, as a list, an array or a tensor.
            out: Arrays to write into, in place of new ones: an earlier step, or a dict of any of a
                step's fields. Packed move features need `games * 200` rows, of which the first are
                used, so an earlier step's are not reused. With planes, `"observation"` is a dict.
        """
        tables, options, own = self._tables, self._options, _own_arrays(out, self._shapes)
        actions, illegal, forfeits = tables.check_actions(actions, options.forfeit)
        arrays = self._outputs(own)
        if forfeits:
            options.note_forfeits()
            for row, state in zip(illegal.nonzero()[0], tables.fields[illegal], strict=True):
                players = int(state["players"])
                arrays["rewards"][row, :players] = forfeit_payoff(players, state["current"])
        arguments = *self._kernel_arguments(), actions, illegal, tuple(arrays.values())
        share_rows(partial(step_batch, *arguments), len(self), tables.threads, least=256)
        return self._step_of(arrays | {"forfeited": illegal}, own)

    def game(self, row: int) -> Game:
        """A copy of the game in a row, with other rolls and draws to come."""
        return self._tables.shown_game(self._tables.row_number(row))

    def _stopped(self, rows: Any) -> Ints:
        """Row numbers from numbers or flags. Each must have had a game stop since the reset."""
        try:
            # Not a tuple of one array, which is what `nonzero()` gives.
            rows = list(rows) if isinstance(rows, tuple) and len(rows) > 1 else rows
            numbers = np.atleast_1d(self._tables.rows[rows]).ravel()
        except (IndexError, TypeError, ValueError) as error:
            raise CubistError(f"rows must be row numbers or a flag a row: {error}") from None
        waiting = numbers[self._finished.fields["players"][numbers] == 0]
        if len(waiting):
            raise CubistError(f"no game has finished in row {waiting[0]}")
        return numbers

    def last_game(self, row: int) -> Game:
        """The game that stopped last in a row, as it stood then, with other luck to come."""
        (row,) = self._stopped(self._tables.row_number(row))
        return self._tables.shown_game(row, self._finished)

    def last_scores(self, rows: Any) -> NDArray[np.int64]:
        """(rows, players): the last finished game's scores in rows given by number or by flag."""
        return self._finished.scores(self._stopped(rows))

    def last_observations(self, rows: Any) -> Any:
        """(rows, players, …): what each seat saw at the end of the games of `last_scores`."""
        rows = self._stopped(rows)
        taken = self._tables.fields["players"][rows, None] > range(self._tables.seats)
        where, seats = taken.nonzero()
        seen = self._finished.observe_as(self._options.observation, rows[where], seats)

        def by_seat(part: NDArray[Any]) -> NDArray[Any]:
            whole = np.zeros((*taken.shape, *part.shape[1:]), part.dtype)
            whole[taken] = part
            return whole

        return each_part(by_seat, seen)


def _own_arrays(out: Step | Mapping[str, Any] | None, shapes: Shapes) -> dict[str, NDArray[Any]]:
    """The caller's arrays by field, checked so that a kernel can write to them."""
    if out is None:
        return {}
    if isinstance(out, Step):
        # Its packed rows are only as many as that step had.
        short = {"move_features", "move_offsets"} if "move_offsets" in shapes else set()
        reusable = {"observation", *shapes} - short - SHAPES.keys()
        out = {name: getattr(out, name) for name in reusable}
    if not isinstance(out, Mapping):
        raise CubistError(f"out must be an earlier step or a dict of arrays, not {quote(out)}")
    if "planes" in shapes and "observation" in out:
        out = _with_planes(out)
    for name, array in out.items():
        shape, kind = shapes[one_of("a key of out", name, shapes)]
        is_array = isinstance(array, np.ndarray)
        if not (is_array and array.shape == shape and array.dtype == kind and array.flags.carray):
            found = f"{array.dtype} of shape {array.shape}" if is_array else type(array).__name__
            raise CubistError(
                f"out[{name!r}] must be a writable, contiguous numpy array of {kind} and shape "
                f"{shape}, not {found}"
            )
    for (name, array), (other, second) in combinations(out.items(), 2):
        if np.may_share_memory(array, second):
            raise CubistError(f"out[{name!r}] and out[{other!r}] must not share memory")
    return dict(out)


def _with_planes(out: Mapping[str, Any]) -> dict[str, Any]:
    """The parts of the observation, beside the other fields."""
    others = dict(out)
    parts = others.pop("observation")
    if not isinstance(parts, Mapping):
        found = type(parts).__name__
        raise CubistError(f"out['observation'] must be a dict of planes and vector, not {found}")
    return others | {one_of("a key of the observation", key, SHAPES): parts[key] for key in parts}


@packed.register
def _(batch: BatchEnv) -> Packed:
    batch._tables.require_reset()
    return batch._tables
