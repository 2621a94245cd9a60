"""From a game's rows to the events behind each measure."""

from .logs import CUT_OFF, MUSEUM, GameLog, Showing, TurnRow
from .tally import Counts

_LAST_ROUNDS = (*map(str, range(1, 25)), "25+")
_STAGES = ("rounds 1-3", "rounds 4-6", "rounds 7-9", "rounds 10-12", "rounds 13+")
_BONUS_PLACES = ("a workroom", "the museum", "a bid", "unspent")
_VALUES = tuple(f"a {value}" for value in range(1, 7))
_STOREROOMS = ("nothing", "one die", "two different", "two equal")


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
