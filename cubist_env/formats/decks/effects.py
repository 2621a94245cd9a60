"""The artists' effects in words, for cards, prompts and the comments of a deck file."""

from typing import NamedTuple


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
# The second step of `move`, once its die is in the hand.
LIFTED_PROMPT = "put the die down again."
LIFTED_TASK = "Place the {value} lifted from {room} {cell}: build {value} R X,Y"
