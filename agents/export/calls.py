"""The kernels that an export holds, and the C through which `files/cubist.c` calls them.

They are the very entries that Python calls. numba passes a tuple as its members, and an array as
two unused pointers, its size, its item size, its data, its shape and its strides.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cubist_env.encoding.observation import OBSERVATION
from cubist_env.encoding.recipes import RecipeCache
from cubist_env.kernels.jit import portable_code
from cubist_env.kernels.structs import Bytes
from cubist_env.packed import ONLY_ROW, deal_games, write_masks, write_observations, write_shares
from cubist_env.rules.actions import ACTIONS, MoveSet
from cubist_env.rules.faults import judge_move
from cubist_env.rules.invariants import check_invariants, work_out_the_rest
from cubist_env.rules.state import SEATS, State
from cubist_env.rules.transitions import apply_outcome, try_move

from ..networks.value import ValueEvaluator
from ..players.guided.master import GuidedSettings, Master, search_turns
from ..players.guided.search import Limits, Trees, choose
from ..players.lines import Found, Request
from ..players.policy import Policy, plan_lines

_TYPES = {bool: "int8_t", int: "int64_t", float: "double"}


class _Given(NamedTuple):
    """What the C has at hand: an expression, and a value of its type and shape."""

    code: str
    like: Any


def _array(code: str, kind: type, *shape: int) -> _Given:
    return _Given(code, np.zeros(shape, kind))


class Calls:
    """For one agent and deck: each call's C and LLVM code, and the memory that they use."""

    def __init__(self, agent: Master | Policy, cards: Bytes, most_budget: int) -> None:
        self.constants, self._starts = bytearray(), dict[bytes, int]()
        self.memory: dict[str, int] = {}  # of an opponent: each array's number of words
        self.macros: list[str] = []
        self.modules: dict[str, bytes] = {}  # bitcode, by its name in the cache
        self.symbols: dict[str, str] = {}  # each entry's, and its name in C
        game, action = _array("state", np.uint8, 1, State.size), _Given("action", 0)
        seed, row = _array("&seed", np.int64, 1), ONLY_ROW
        self._add(deal_games, game, cards, row, seed, _array("&dealt", np.int64, 1), 0)
        self._add(try_move, game, cards, action)
        self._add(judge_move, game, cards, action)
        self._add(apply_outcome, game, cards, _Given("chance", 0), _Given("outcome", 0))
        self._add(work_out_the_rest, game, cards)
        self._add(check_invariants, game, cards)
        source = game, cards, row, _Given("sensible", True), np.zeros((0, MoveSet.size), np.uint8)
        self._add(write_masks, source, _array("mask", np.int8, 1, ACTIONS), row)
        self._add(write_shares, game, row, row, _array("shares", np.float64, 1, SEATS))
        seen = _array("seen", np.int8, 1, OBSERVATION.size)
        self._add(write_observations, game, cards, row, _array("&whose", np.int64, 1), seen)

        parts, found = vars(agent), Found._make(self._kept(Found.blank(1)))
        request = Request(game, cards, parts["_denied"], row, seed, *found[:2])  # type: ignore[arg-type]
        recipes = self._keep("recipes", np.zeros(RecipeCache.size, np.uint8))
        if isinstance(agent, Policy):
            self._add(plan_lines, request, parts["_network"], recipes, _Given("temperature", 0.0))
            return
        trees = Trees._make(self._kept(Trees.of(1, GuidedSettings(most_budget).limits)))
        limits = Limits._make(map(_Given, Limits._fields, GuidedSettings().limits))
        cache = self._keep("cache", ValueEvaluator.of(parts["_value"]).cache)
        evaluator = ValueEvaluator._make((parts["_value"], recipes, cache))
        self._add(search_turns, request, trees, limits, parts["_policy"], evaluator)
        noise = _Given("misjudging", 0.0), _Given("keeps_sculptures", True)
        self._add(choose, trees, parts["_settings"].regret_weight, *noise, seed, found)

    def _keep(self, name: str, like: Any) -> _Given:
        self.memory[name] = -(-like.nbytes // 8)
        return _Given(f"opponent->{name}", like)

    def _kept(self, arrays: Any) -> list[Any]:
        return list(map(self._keep, arrays._fields, arrays))

    def _add(self, entry: Any, *arguments: Any) -> None:
        """Define a macro of the entry's name in capitals, which puts its results in `result`."""
        symbol, modules = portable_code(entry, _plain(arguments))
        self.modules |= modules
        self.symbols[symbol] = name = f"kernel_{entry.__name__}"
        kinds, codes = zip(*self._flat(arguments), strict=True)
        self.macros.append(
            f"int {name}(void *, void *, {', '.join(kinds)});\n"
            f"#define {entry.__name__.upper()} {name}(result, &(void *){{0}}, {', '.join(codes)})"
        )

    def _flat(self, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, tuple) and not isinstance(value, _Given):
            for member in value:
                yield from self._flat(member)
            return
        code, like = value if isinstance(value, _Given) else (None, value)
        if not isinstance(like, np.ndarray):
            yield _TYPES[type(like)], code or repr(like)
            return
        yield from [("const void *", "0")] * 2
        yield from self._flat((like.size, like.itemsize))
        yield "const void *", code or f"CONSTANTS + {self._start_of(like)}"
        yield from self._flat(like.shape + like.strides)

    def _start_of(self, array: Any) -> int:
        key = data = array.tobytes()
        if key not in self._starts:
            self._starts[key] = len(self.constants)
            self.constants += data + bytes(-len(data) % 64)
        return self._starts[key]


def _plain(value: Any) -> Any:
    if isinstance(value, _Given):
        return value.like
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(_plain, value))
    return value
