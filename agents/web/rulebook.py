"""The rules as the page tells them, for the options in force. It holds no number of its own."""

from typing import Any

from cubist_env import Rules
from cubist_env.checks import plural
from cubist_env.formats.decks.cards import SIDE
from cubist_env.rules.options import PUBLISHED
from cubist_env.rules.state import DICE

from .words import listed


def rulebook(rules: Rules, players: int) -> dict[str, Any]:
    """A section is a heading and its paragraphs."""
    to_end, each = plural(rules.sculptures_to_end, "card"), plural(rules.museum_points, "point")
    touched = "every column" if rules.neighbours == "all" else "at least one column"
    mirrored = "or mirrored" if rules.mirrors else "but not mirrored"
    sections = {
        "Who wins": [
            "Build sculptures out of dice to claim cards, and spend the bonus dice that they bring "
            f"on the museum. The game ends at once when someone has claimed {to_end}, or when the "
            "museum is finished.",
            "The highest score wins, whoever ended the game. Cards score their points, and each of "
            f"your dice in the museum scores {each}. A tie goes to the most museum dice, and "
            "players who are still level draw.",
        ],
        "A turn": [
            "You roll two dice into your tray, and any that you stored join them. Make as many "
            f"moves as you like, then end the turn, keeping up to two dice. You own {DICE} dice, "
            "and those not in play are your supply. With fewer than two there, you must get some "
            "back before you roll."
        ],
        "Placing a die": [
            "Any die starts an empty workroom. You have two, A and B.",
            "On top of a die goes the same value.",
            f"Beside dice goes one more or one less than the bottom die of {touched} that it "
            "touches. A 1 and a 6 are not neighbours.",
            f"A sculpture fits in {SIDE} × {SIDE} cells and is at most {SIDE} high. Each is drawn "
            "twice, in the round and from above, and you can point at either.",
        ],
        "Cards": [
            "When a workroom has exactly a card's shape, claim the card. The shape may be turned "
            f"on the table {mirrored}, and the values do not matter. The numbers on a card's plan "
            "are heights."
        ],
        "Bonus dice and fixing": [
            "A bonus die stays with you until you spend it as any one of its faces. An equal die "
            "in your tray is spent first, and then the bonus die with the fewest faces.",
            "To spend another of your bonus dice with that face, you fix it first: from then on it "
            "shows only that face. The page does this for you when you pick a face and a place. "
            "You need the Fix button only to choose several dice for one bid.",
        ],
        "The museum": [
            "Only bonus dice go there, by the same placing rules, inside the plan, and never so "
            "that the rest could not be finished. The white cornerstone belongs to nobody."
        ],
        "Artists": [
            "Bid as many equal dice as an artist costs. From your next turn on you can use the "
            "artist once, and the dice return to your supply. Until you do, a rival can take the "
            "card with dice of the same value or higher.",
            "An artist who has nothing to do when used is lost. A bid that fills all four artists "
            "sweeps them away, unused, and returns all their dice.",
        ],
        "Abandoning": [
            "You can empty a workroom at any time. Until the turn ends its dice are salvage, which "
            "pays for bids and nothing else."
        ],
    }
    if (first := rules.first_roll[:players]) != PUBLISHED.first_roll[:players]:
        dice = listed([plural(each, "die", "dice") for each in first])
        sections["A turn"].append(f"In the first round the players roll {dice}, in their order.")
    if rules.complete == "at-once":
        sections["Cards"].append(
            "You must claim it at once: after your roll, and once any artist is finished, you can "
            "do nothing else."
        )
    return {
        "sections": sections,
        "firstSteps": [
            "Pick a die, then a lit place in a workroom.",
            "Equal dice stack. Side by side they differ by one.",
            "Build a card's shape and claim its points and bonus dice.",
            f"{to_end}, or a finished museum, end the game. The highest score wins.",
        ],
        "cardsToEnd": rules.sculptures_to_end,
        "museumPoints": rules.museum_points,
    }
