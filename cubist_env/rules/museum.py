"""The shared museum."""

from ..kernels.bits import only
from ..kernels.jit import kernel
from ..kernels.memory import clear, scratch
from ..kernels.structs import Vector, field, layout
from .shapes import CELL_OF, SQUARE_OF, SQUARES, beside, table_spots
from .state import Cards, State


class _Survey:
    columns: Vector[int] = field("i8", 8)  # sets of cells, by value
    dead_ends: Vector[int] = field("i8", 8)


_SURVEY = layout(_Survey)


@kernel
def survey_museum(state: State, cards: Cards) -> None:
    """Work out where each value may go now."""
    museum, card = state.museum, cards.museums[state.museum.card]
    survey = scratch(_SURVEY)
    clear(survey)
    built = full = 0
    for square in range(SQUARES):
        if museum.heights[square]:
            survey.columns[museum.values[square]] |= only(CELL_OF[square])
            built |= only(CELL_OF[square])
            if museum.heights[square] == card.plan[square]:
                full |= only(CELL_OF[square])

    # Values change by one a step, so a column rules out distant values in the cells near it.
    can_finish = True
    if not cards.any_neighbour:
        for value in range(1, 7):
            near = survey.columns[value]
            for gap in range(2, 6):
                near |= beside(near) & card.cells
                survey.dead_ends[min(value + gap, 7)] |= near
                survey.dead_ends[max(value - gap, 0)] |= near
        for value in range(1, 7):
            can_finish &= survey.columns[value] & survey.dead_ends[value] == 0

    museum.faces = 0
    for value in range(1, 7):
        suited = survey.columns[value - 1] | survey.columns[value + 1]
        on_table = table_spots(built, suited, cards.any_neighbour) & card.cells
        cells = on_table & ~survey.dead_ends[value] | survey.columns[value] & ~full
        museum.spots[value] = cells if can_finish else 0
        if museum.spots[value]:
            museum.faces |= only(value)


@kernel
def add_to_museum(state: State, cards: Cards, cell: int, value: int) -> None:
    museum, square = state.museum, SQUARE_OF[cell]
    museum.values[square] = value
    museum.heights[square] += 1
    museum.missing -= 1
    survey_museum(state, cards)


@kernel
def contribute(state: State, cards: Cards, cell: int, value: int) -> None:
    """The mover's die goes into the museum, and ends the game if it is the last."""
    player, square = state.seats[state.current], SQUARE_OF[cell]
    player.museum_levels[square] |= only(state.museum.heights[square])
    player.museum_dice += 1
    player.points += cards.museum_points
    add_to_museum(state, cards, cell, value)
    state.over = state.museum.missing == 0
