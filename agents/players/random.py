"""`random`: a uniform choice among the legal moves."""

from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import entry
from cubist_env.kernels.memory import copy, scratch, view
from cubist_env.rules.actions import MoveSet, any_move, move_count
from cubist_env.rules.moves import make_move
from cubist_env.rules.state import Cards, State
from cubist_env.rules.transitions import ends_line

from .builtin import Builtin
from .lines import LINE, Request, offer_choices


@entry
def _plan(request: Request) -> None:
    state, moves = scratch(State), scratch(MoveSet)
    denied = view(request.denied, MoveSet)
    for index in range(len(request.games)):
        copy(state, request.states[request.games[index]])
        cards = view(request.decks[state.deck], Cards)
        for step in range(LINE):
            offer_choices(state, cards, False, denied, moves)
            if move_count(moves) == 0:
                break
            action = any_move(moves, mix(request.line_seeds[index], step))
            request.lines[index, step], request.lengths[index] = action, step + 1
            make_move(state, cards, action)
            if ends_line(state, action):
                break


class Random(Builtin):
    def _fill(self, request: Request) -> None:
        _plan(request)
