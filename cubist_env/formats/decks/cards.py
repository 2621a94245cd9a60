"""The three kinds of card, and the height maps that they show."""

from dataclasses import dataclass
from typing import NamedTuple

Cell = tuple[int, int]
Heights = tuple[tuple[int, ...], ...]  # rows from the top; 0 is an empty cell

FORMAT = "cubist-deck/1"
PLAYER_COUNTS = (2, 3, 4)
SIDE = 4  # of the cube that every shape and plan fits in
MIN_ARTISTS = 4
MAX_SCULPTURE_DICE = 12
MAX_POINTS = 50


@dataclass(frozen=True)
class Sculpture:
    """A card that is won by building its shape.

    Attributes:
        id: Text that no other card of the deck has.
        shape: Rows of column heights, with 0 for an empty cell.
        points: What the card scores.
        bonus: For each bonus die that it brings, the faces that the die may show.
        name: What the table shows. If it is empty, that is the id.
    """

    id: str
    shape: Heights
    points: int
    bonus: tuple[tuple[int, ...], ...] = ()
    name: str = ""

    @property
    def dice(self) -> int:
        """The number of dice in the shape."""
        return count_dice(self.shape)


@dataclass(frozen=True)
class Artist:
    """A card that is hired by bidding dice on it, and has an effect once.

    Attributes:
        id: Text that no other card of the deck has.
        name: What the table shows.
        cost: The number of equal dice in a bid.
        effect: `"gain"`, `"choose"`, `"remove"`, `"move"`, `"adjust"` or `"copy"`.
        value: For `"gain"`, the value of the die that it brings.
        step: For `"adjust"`, how much it changes a die.
    """

    id: str
    name: str
    cost: int
    effect: str
    value: int = 0
    step: int = 0


@dataclass(frozen=True)
class Museum:
    """The plan of the building that all players add to.

    Attributes:
        id: Text that no other card of the deck has.
        players: The table size that it is for.
        plan: Rows of column heights, with 0 for an empty cell.
        cornerstone: The cell (X, Y) of the first die, which belongs to nobody.
        name: What the table shows. If it is empty, that is the id.
    """

    id: str
    players: int
    plan: Heights
    cornerstone: Cell
    name: str = ""

    @property
    def dice(self) -> int:
        """The number of dice in the finished museum, the cornerstone included."""
        return count_dice(self.plan)


Piles = tuple[tuple[Sculpture, ...], tuple[Artist, ...], tuple[Museum, ...]]


def sculptures_needed(players: int) -> int:
    """Three on display, and one to replace each that can be taken before the game ends."""
    return 3 + 4 * players


def count_dice(heights: Heights) -> int:
    return sum(map(sum, heights))


def columns(heights: Heights) -> dict[Cell, int]:
    """The height of each column, by its cell (x, y)."""
    return {(x, y): h for y, row in enumerate(heights) for x, h in enumerate(row) if h}


def to_heights(built: dict[Cell, int], *, shift: bool = True) -> Heights:
    """The smallest map of these columns. Without `shift` each keeps its cell."""
    xs, ys = zip(*built, strict=True)
    left, top = (min(xs), min(ys)) if shift else (0, 0)
    return tuple(
        tuple(built.get((x, y), 0) for x in range(left, max(xs) + 1))
        for y in range(top, max(ys) + 1)
    )


def adjacent(cell: Cell) -> tuple[Cell, ...]:
    x, y = cell
    return (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)


def is_joined(built: dict[Cell, int]) -> bool:
    unreached = set(built)
    frontier = [unreached.pop()] if unreached else []
    while frontier:
        found = unreached.intersection(adjacent(frontier.pop()))
        unreached -= found
        frontier.extend(found)
    return not unreached


def map_rows(heights: Heights) -> list[str]:
    """A height map as a deck file spells it."""
    return ["".join(str(height or ".") for height in row) for row in heights]


class Wording(NamedTuple):
    card: str  # what the artist does, with the card's `value` and `step` to be filled in
    prompt: str = ""  # what is left to do while the artist is pending
    notation: str = ""  # the move that does it


WORDING = {
    "gain": Wording("Take a {value} from your supply."),
    "choose": Wording(
        "Take a die of any value from your supply.", "choose the die that you take.", "gain V"
    ),
    "remove": Wording(
        "Return a top die of yours to your supply.",
        "choose the die that goes back to your supply.",
        "remove R X,Y",
    ),
    "move": Wording(
        "Move a top die of yours to another place.", "choose the die that you move.", "lift R X,Y"
    ),
    "adjust": Wording(
        "Change a top or bonus die of yours by {step}.",
        "choose a top die or a bonus die to change.",
        "adjust R X,Y up|down, or adjust bonus V up|down",
    ),
    "copy": Wording(
        "Take a die from a rival's storeroom.", "choose the stored die that you take.", "copy V +N"
    ),
}
