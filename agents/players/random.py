"""`random`: a uniform choice among the legal moves."""

from cubist_env.engine import (
    CARDS,
    MOVE_SET,
    STATE,
    any_move,
    copy,
    ends_line,
    entry,
    make_move,
    mix,
    move_count,
    scratch,
    view,
)

from ..search.lines import LINE, Request, offer_choices
from .builtin import Builtin


@entry
def _plan(request: Request) -> None:
    state, moves = scratch(STATE), scratch(MOVE_SET)
    denied = view(request.denied, MOVE_SET)
    for index in range(len(request.games)):
        copy(state, request.states[request.games[index]])
        cards = view(request.decks[state.deck], CARDS)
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
