"""What a study measures. One table drives the report, `figures.csv` and the comparison."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["share", "mean", "worth", "explained"]

Key = tuple[str, str]  # a measure's name, and the seat, card or other subject that it is of


@dataclass(frozen=True)
class Measure:
    topic: str
    heading: str
    kind: Kind
    meaning: str
    correlation: bool = False
    compared: bool = True  # False for a bar of a histogram, whose mean is compared instead

    @property
    def basis(self) -> str:
        """How far the figure can be trusted to show a cause."""
        if self.kind == "worth" or self.topic == "Luck":
            return "model"
        return "correlation" if self.correlation else "count"

    @property
    def title(self) -> str:
        return self.heading if self.basis == "count" else f"{self.heading} ({self.basis})"

    @property
    def spec(self) -> str:
        """The format of its values."""
        return {"mean": ".2f", "worth": "+.1%"}.get(self.kind, ".1%")


def _worth(topic: str, heading: str, when: str, without: str) -> Measure:
    meaning = f"The player's chance of winning {when}, less the same chance {without}."
    return Measure(topic, heading, "worth", meaning)


def _artist_measures(prefix: str, topic: str) -> dict[str, Measure]:
    return {
        f"{prefix}_bids": Measure(topic, "bids", "mean", "Bids for each time that it is dealt."),
        f"{prefix}_outbid": Measure(
            topic, "outbid", "share", "The bids on it that another player pushed out."
        ),
        f"{prefix}_used": Measure(
            topic, "used", "share", "Of the times that it is dealt, those that end in its use."
        ),
        f"{prefix}_wins": Measure(
            topic, "user wins", "share", "The user's share of the win.", correlation=True
        ),
        f"{prefix}_worth": _worth(topic, "worth of a use", "just before a use", "with no bid"),
    }


MEASURES: dict[str, Measure] = {
    "agent_wins": Measure("Agents", "wins", "share", "The share of the win, for each seat taken."),
    "agent_score": Measure("Agents", "score", "mean", "The mean final score."),
    "seat_wins": Measure("Seats", "wins", "share", "The share of the win. Seat 0 moves first."),
    "seat_score": Measure("Seats", "score", "mean", "The mean final score."),
    "game": Measure("Length", "mean", "mean", "A round is one turn for each seat."),
    "last_round": Measure(
        "Last round", "games", "share", "The games that end in this round.", compared=False
    ),
    "ending": Measure("Endings", "games", "share", "A game that is cut off is decided by score."),
    "ender_wins": Measure(
        "Endings",
        "last mover wins",
        "share",
        "The share of the win of the player who ends it.",
        correlation=True,
    ),
    "museum_finished": Measure(
        "Museums", "finished", "share", "Of the games with this museum, those that it ends."
    ),
    "museum_dice": Measure("Museums", "dice added", "mean", "The players' dice in it at the end."),
    "points": Measure("Points", "all players", "mean", "A player's points from this source."),
    "winner_points": Measure("Points", "winners", "mean", "The same for winners.", True),
    "loser_points": Measure("Points", "losers", "mean", "The same for the others.", True),
    "claimed": Measure(
        "Sculptures", "claimed", "share", "Of the times that it is dealt, those when it is taken."
    ),
    "claim_rounds": Measure(
        "Sculptures", "rounds to claim", "mean", "From being dealt to being taken, when it is."
    ),
    "abandoned": Measure(
        "Sculptures",
        "abandoned",
        "share",
        "Of the workrooms that were meant for it and were emptied, those that were abandoned. "
        "A workroom of two or more dice is meant for the card that it was nearest to when it "
        "last grew.",
    ),
    "claim_wins": Measure(
        "Sculptures", "claimer wins", "share", "The claimer's share of the win.", correlation=True
    ),
    "claim_worth": _worth(
        "Sculptures", "worth of a claim", "just before a claim", "with that workroom empty"
    ),
    **_artist_measures("artist", "Artists"),
    **_artist_measures("artist_card", "Artist cards"),
    "bonus_goes": Measure("Bonus dice", "dice", "share", "Where bonus dice end up."),
    "bonus_round": Measure("Bonus dice", "round", "mean", "The round in which they go there."),
    "museum_by_round": Measure(
        "Bonus dice by round",
        "to the museum",
        "share",
        "Of the bonus dice spent in these rounds, those that go to the museum.",
    ),
    "museum_by_cards": Measure(
        "Bonus dice by cards won",
        "to the museum",
        "share",
        "Of the bonus dice spent by a player who began the turn with so many sculptures, those "
        "that go to the museum.",
    ),
    "stored": Measure("Stored dice", "stored", "share", "This value's part of all dice stored."),
    "stored_played": Measure(
        "Stored dice",
        "played next turn",
        "share",
        "The stored dice whose value their owner builds or bids in the next turn.",
    ),
    "stored_worth": _worth("Stored dice", "worth", "after the turn", "without that die"),
    "storeroom": Measure("Storerooms", "turns", "share", "The turns that end with this stored."),
    "storeroom_worth": _worth("Storerooms", "worth", "after the turn", "with nothing stored"),
    "luck_wins": Measure(
        "Luck",
        "luckiest wins",
        "share",
        "The games won by the player with the most luck. A roll's or a draw's luck is the chance "
        "of winning after it, less the mean of that chance over all that could have come.",
    ),
    "luck_explains": Measure(
        "Luck",
        "variance explained",
        "explained",
        "How much of the variance of the result goes when each player's luck is subtracted. The "
        "judge misses some luck, and the opening deal and roll are not counted, so it is a "
        "lower bound. Between copies of one agent, the rest is luck too.",
    ),
    "luck_in_rolls": Measure(
        "Luck", "in rolls", "share", "The part of luck's variance that is dice rather than cards."
    ),
}

TOPICS = tuple(dict.fromkeys(measure.topic for measure in MEASURES.values()))
BY_CARD = ("Museums", "Sculptures", "Artist cards")  # the topics whose subjects are ids
