"""What a study measures, and how each game counts toward it.

One table drives the report, `figures.csv` and the comparison.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from .logs import CUT_OFF, MUSEUM, GameLog, Showing, TurnRow

FigureKey = tuple[str, str]  # a measure's name, and the seat, card or other subject it is of


@dataclass(frozen=True)
class Measure:
    topic: str
    heading: str
    kind: Literal["share", "mean", "worth", "explained"]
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

_LAST_ROUNDS = (*map(str, range(1, 25)), "25+")
_STAGES = ("rounds 1-3", "rounds 4-6", "rounds 7-9", "rounds 10-12", "rounds 13+")
_BONUS_PLACES = ("a workroom", "the museum", "a bid", "unspent")
_VALUES = tuple(f"a {value}" for value in range(1, 7))
_STOREROOMS = ("nothing", "one die", "two different", "two equal")


class Counts(dict[FigureKey, list[float]]):
    """The amount and the number of events of each figure, in the games of one seed."""

    def add(self, measure: str, subject: str, amount: float, events: float = 1) -> None:
        if events:
            totals = self.setdefault((measure, subject), [0.0, 0.0])
            totals[0] += amount
            totals[1] += events

    def pick(self, measure: str, subjects: Iterable[str], chosen: str) -> None:
        """One event, which fell to one of several subjects."""
        for subject in subjects:
            self.add(measure, subject, subject == chosen)


def count_game(log: GameLog, counts: Counts) -> None:
    _count_ending(log, counts)
    _count_players(log, counts)
    for showing in log.cards:
        if showing.kind == "sculpture":
            _count_sculpture(showing, log, counts)
        else:
            _count_artist("artist", showing.name, showing, log, counts)
            _count_artist("artist_card", showing.card, showing, log, counts)
    _count_bonus_dice(log, counts)
    for turn in log.turns:
        if turn.passed:
            _count_storeroom(turn, counts)
    if log.luck_squares:
        _count_luck(log, counts)


def _count_ending(log: GameLog, counts: Counts) -> None:
    game = log.game
    second, best = sorted(player.score for player in log.players)[-2:]
    counts.add("game", "rounds", game.rounds)
    counts.add("game", "turns", game.turns)
    counts.add("game", "winning score", best)
    counts.add("game", "winning margin", best - second)
    counts.pick("last_round", _LAST_ROUNDS, _LAST_ROUNDS[min(game.rounds, len(_LAST_ROUNDS)) - 1])
    counts.pick("ending", log.endings, game.ending)
    if game.ending != CUT_OFF:
        counts.add("ender_wins", game.ending, log.players[game.last_seat].win_share)
    counts.add("museum_finished", game.museum, game.ending == MUSEUM)
    counts.add("museum_dice", game.museum, sum(player.museum_dice for player in log.players))


def _count_players(log: GameLog, counts: Counts) -> None:
    rivals = len({player.agent for player in log.players}) > 1
    for player in log.players:
        counts.add("seat_wins", f"seat {player.seat}", player.win_share)
        counts.add("seat_score", f"seat {player.seat}", player.score)
        if rivals:
            counts.add("agent_wins", str(player.agent), player.win_share)
            counts.add("agent_score", str(player.agent), player.score)
        for measure in ("points", "winner_points" if player.win_share else "loser_points"):
            counts.add(measure, "sculptures", player.card_points)
            counts.add(measure, "the museum", player.score - player.card_points)


def _count_sculpture(showing: Showing, log: GameLog, counts: Counts) -> None:
    card, claimed = showing.card, showing.fate == "claimed"
    counts.add("claimed", card, claimed)
    counts.add("abandoned", card, showing.abandoned, showing.abandoned + claimed)
    if showing.seat is not None and showing.left_turn is not None:
        counts.add(
            "claim_rounds", card, (showing.left_turn - showing.dealt_turn) / log.game.players
        )
        counts.add("claim_wins", card, log.players[showing.seat].win_share)
    if showing.worth is not None:
        counts.add("claim_worth", card, showing.worth)


def _count_artist(prefix: str, name: str, showing: Showing, log: GameLog, counts: Counts) -> None:
    counts.add(f"{prefix}_bids", name, showing.bids)
    counts.add(f"{prefix}_outbid", name, showing.outbids, showing.bids)
    counts.add(f"{prefix}_used", name, showing.fate == "used")
    if showing.seat is not None:
        counts.add(f"{prefix}_wins", name, log.players[showing.seat].win_share)
    if showing.worth is not None:
        counts.add(f"{prefix}_worth", name, showing.worth)


def _count_bonus_dice(log: GameLog, counts: Counts) -> None:
    gone = dict.fromkeys(_BONUS_PLACES, 0)
    gone["unspent"] = sum(player.bonus_left for player in log.players)
    for turn in log.turns:
        spent = turn.bonus_build, turn.bonus_museum, turn.bonus_bid
        if not any(spent):
            continue
        for place, dice in zip(_BONUS_PLACES, spent, strict=False):
            gone[place] += dice
            counts.add("bonus_round", place, dice * turn.round, dice)
        stage = _STAGES[min((turn.round - 1) // 3, len(_STAGES) - 1)]
        counts.add("museum_by_round", stage, turn.bonus_museum, sum(spent))
        counts.add(
            "museum_by_cards", f"{turn.sculptures_before} won", turn.bonus_museum, sum(spent)
        )
    for place, dice in gone.items():
        counts.add("bonus_goes", place, dice, sum(gone.values()))


def _count_storeroom(turn: TurnRow, counts: Counts) -> None:
    stored = turn.stored
    kind = _STOREROOMS[len(stored) + (len(set(stored)) < len(stored))]
    counts.pick("storeroom", _STOREROOMS, kind)
    if turn.storeroom_worth is not None:
        counts.add("storeroom_worth", kind, turn.storeroom_worth)
    fates = (turn.played_1, turn.worth_1), (turn.played_2, turn.worth_2)
    for value, (played, worth) in zip(stored, fates, strict=False):
        counts.pick("stored", _VALUES, _VALUES[value - 1])
        if played is not None:
            counts.add("stored_played", _VALUES[value - 1], played)
        if worth is not None:
            counts.add("stored_worth", _VALUES[value - 1], worth)


def _count_luck(log: GameLog, counts: Counts) -> None:
    luckiest = max(log.players, key=lambda player: player.luck or 0)
    counts.add("luck_wins", "the result", luckiest.win_share)
    fair = 1 / len(log.players)
    variance = sum((player.win_share - fair) ** 2 for player in log.players)
    left = sum((player.win_share - fair - (player.luck or 0)) ** 2 for player in log.players)
    counts.add("luck_explains", "the result", variance - left, variance)
    rolls, both = log.luck_squares["rolls"], sum(log.luck_squares.values())
    counts.add("luck_in_rolls", "the result", rolls, both)
