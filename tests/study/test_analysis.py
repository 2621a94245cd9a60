"""`analyse` and `review`, as functions and as commands."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from puzzles import played, puzzle, race

from cubist_agents import analyse, make, review
from cubist_agents.play.luck import total_luck
from cubist_agents.study import review as reviews
from cubist_env import CubistError, Deck, Game, Move, Record, States

SAMPLES = Path(__file__).parents[1] / "samples"


def thrown_away():
    game = Game.from_dict(race(), seed=1)
    for move in ("abandon A", "end", "build 5 A 1,0", "complete A 2"):
        game.play(move)
    return game.record(names=["careless", "\x1b[2J[bold]"])


def test_a_win_in_hand_is_found_and_certain():
    game = Game.from_dict(race())
    best = analyse(game, top=1, playouts=8).lines[0]
    assert game.to_dict() == race()
    assert (best.chance, best.won.value) == (1, 1)
    for move in best.moves:
        game.play(move)
    assert list(game.winners) == [0]


def test_lines_are_legal_distinct_whole_and_best_first():
    game = Game.from_dict(puzzle(tray=[2, 3], a={"0,0": [3]}))
    lines = analyse(game, top=6, judge="master").lines
    endings = set()
    for line in lines:
        after = game.copy(seed=1)
        outcomes = [after.play(move) for move in line.moves]
        assert outcomes[-1]
        assert not any(outcomes[:-1])
        endings.add(after.key())
    assert len(endings) == 6
    assert [line.chance for line in lines] == sorted((line.chance for line in lines), reverse=True)


def test_lines_that_differ_only_by_a_turn_of_the_shape_are_listed_once():
    lines = analyse(Game.from_dict(puzzle(tray=[2], a={"0,0": [3]})), top=100, judge="master").lines
    beside = [line for line in lines if str(line.moves[0]).startswith("build 2 A")]
    assert sum(line.moves[0].cell != (0, 0) and len(line.moves) == 2 for line in beside) == 1


@pytest.mark.parametrize("judge", ["master", "champion"])
def test_a_line_of_ones_own_is_priced_as_the_listed_ones_are(judge):
    claim = puzzle(tray=[4, 6], a={"0,0": [1], "1,0": [2], "2,0": [3]})
    for game in map(Game.from_dict, (puzzle(tray=[2, 3], a={"0,0": [3]}), claim)):
        lines = analyse(game, top=4, judge=judge).lines
        assert analyse(game, top=1, judge=judge, line=lines[0].moves).own == lines[0]
        for line in lines:
            result = analyse(game, top=1, judge=judge, line=line.moves)
            assert result.lines == lines[:1]
            assert result.own.chance == pytest.approx(line.chance, abs=1e-6)


def test_a_line_of_ones_own_is_as_far_behind_as_a_review_finds_it():
    game = Game.from_dict(puzzle(a={"0,0": [4, 4], "1,0": [5, 5]}), seed=1)
    result = analyse(game, line=" Abandon a ;\r\n END; ", judge="master")
    searched = analyse(game, line=make("master").best_turns(game, 1)[0][0], judge="master").own
    for move in result.own.moves:
        game.play(move)
    behind = searched.chance - result.own.chance
    assert 0.05 < behind == pytest.approx(review(game, judge="master").turns[0].cost)


def test_every_judge_prices_a_line_as_its_review_does_and_has_the_same_playouts():
    game = Game.from_dict(puzzle(a={"0,0": [4, 4], "1,0": [5, 5]}), seed=1)
    result = analyse(game, 1, 1, line="abandon A; end", judge="champion")
    assert result.playout_agent == "grandmaster,budget=8"
    searched = analyse(game, line=make("champion").best_turns(game, 1)[0][0], judge="champion").own
    for move in result.own.moves:
        game.play(move)
    cost = review(game, judge="champion").turns[0].cost
    assert 0.05 < cost == pytest.approx(searched.chance - result.own.chance)


def test_an_unfinished_line_is_finished_and_played_out_on_the_same_luck():
    result = analyse(Game.from_dict(race()), top=1, playouts=4, line=["build 4 A 3,0"])
    assert result.own.moves[-1] == Move.parse("complete A 0")
    assert (result.own.won.value, result.own.behind.value) == (1, 0)
    thrown = analyse(Game.from_dict(race()), top=1, playouts=4, line="abandon A; end").own
    assert (thrown.won.value, thrown.behind.value) == pytest.approx((0, 1), abs=0.02)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (" ; ", "has no moves"),
        (81, "a line is moves"),
        ("abandon A; bild 4 A 0,0", "move 2 of the line: .*bild"),
        ("build 5 A 0,0", "move 1 of the line: build 5 A 0,0: "),
        ("end; end", "must stop after move 1, end"),
        ("build 4 A 3,0; complete A 0; end", "must stop after move 2"),
    ],
)
def test_a_line_that_cannot_be_played_is_refused_at_its_move(line, message):
    with pytest.raises(CubistError, match=message):
        analyse(Game.from_dict(race()), line=line)


def test_playouts_order_the_lines_and_depend_on_the_seed_alone():
    position = puzzle(tray=[2, 3], a={"0,0": [3]})
    one, same = (analyse(Game.from_dict(position, seed=n), 2, 8, seed=4) for n in (1, 2))
    assert one == same
    first, second = one.lines
    assert 0 < first.won.value < 1
    assert first.behind is None
    assert second.behind.value == pytest.approx(first.won.value - second.won.value)
    assert second.behind.low < second.behind.value < second.behind.high
    assert second.behind.value >= 0
    assert second.is_close and "\nA line marked = cannot be told from the first." in str(one)


@pytest.mark.parametrize("bad", [{"top": 0}, {"top": 1.5}, {"playouts": -1}, {"playouts": 10**9}])
def test_a_budget_out_of_range_is_refused(bad):
    with pytest.raises(CubistError, match=f"{next(iter(bad))} must be a whole number"):
        analyse(Game(2, seed=1), **bad)


def test_a_thrown_win_is_the_costliest_turn_and_the_win_is_named():
    result = review(thrown_away(), judge="master")
    (turn,) = result.costliest()
    assert (turn.seat, turn.number, turn.cost) == (0, 10, pytest.approx(1, abs=0.01))
    assert str(turn.mistakes[0].better[-1]) == "complete A 0"
    loser, winner = result.accounts
    assert (loser.start, loser.end, winner.cost) == (1, 0, 0)
    assert winner.gifts == pytest.approx(turn.cost)


@pytest.mark.parametrize("players", [2, 3])
def test_a_review_covers_every_move_and_its_accounts_balance(players):
    record = played(players, moves=45)
    result = review(record)
    assert [move for turn in result.turns for move in turn.moves] == [m for m, _ in record.moves]
    assert result.chances.sum(axis=1) == pytest.approx(np.ones(46), abs=1e-4)
    mistakes = [mistake for turn in result.turns for mistake in turn.mistakes]
    assert mistakes
    for mistake in mistakes:
        assert record.moves[mistake.index][0] == mistake.played[0] != mistake.better[0]
    luck = total_luck(record, partial(make("grandmaster").values, budget=10_000))
    assert [account.luck for account in result.accounts] == pytest.approx(luck)
    assert sum(account.cost for account in result.accounts) == pytest.approx(
        sum(account.gifts for account in result.accounts), abs=1e-4
    )


def test_relative_cost_is_the_share_of_its_chance_that_a_seat_gave_away():
    game = Game.from_dict(puzzle(a={"0,0": [4, 4], "1,0": [5, 5]}), seed=1)
    game.play("abandon A")
    game.play("end")
    careless, waiting = review(game.record(), judge="master").accounts
    assert careless.cost > 0.05
    assert careless.relative_cost == pytest.approx(careless.cost / careless.start)
    assert waiting.relative_cost == 0


def test_a_roll_counts_as_the_luck_of_the_turn_that_it_opens():
    position = race() | {"current": 1, "turn": 11, "tray": []}
    position["players"][1] |= {"storeroom": []}
    luck = {}
    for roll in ((4, 4), (6, 6)):
        game = Game.from_dict(position)
        game.play("end", [roll])
        game.play("end", [(1, 1)])
        waiting, rolling = review(game.record()).turns
        assert waiting.luck == (0, 0)
        luck[roll] = rolling.luck[0]
    assert luck[4, 4] > 0 > luck[6, 6]


def test_a_turn_left_in_the_middle_of_the_judges_line_has_cost_nothing():
    master, checked = make("master"), 0
    for game in (each.copy() for each in played(moves=12).games()):
        for move in master.best_turns(game, 1)[0][0][:-1]:
            game.play(move)
            assert not review(game, judge=master).costliest()
            checked += 1
    assert checked


def test_the_champion_charges_nothing_for_the_start_of_its_own_line():
    game = Record.load(SAMPLES.with_name("data") / "mid-turn.jsonl").replay()
    for move in analyse(game, top=1, judge="champion").lines[0].moves[:-1]:
        game.play(move)
        last = review(game, judge="champion").turns[-1]
        assert (last.moves[-1], last.cost) == (move, 0)
    assert game.record().moves[-1][0].kind != "end"


@pytest.mark.parametrize("judge", ["master", "champion"])
def test_an_unfinished_turn_costs_only_what_its_best_continuation_loses(judge):
    game = Game.from_dict(race(), seed=1)
    game.play("build 6 B 0,0")
    assert review(game, judge=judge).turns[0].cost == 0
    game.play("abandon A")
    assert review(game, judge=judge).turns[0].cost > 0.9


def test_a_record_without_moves_has_a_review():
    result = review(Game(2, seed=1).record())
    assert (result.turns, result.chances.shape) == ((), (1, 2))


def test_an_overlong_record_is_refused(monkeypatch):
    monkeypatch.setattr(reviews, "MAX_MOVES", 3)
    with pytest.raises(CubistError, match="up to 3 moves, not 4"):
        review(thrown_away())


def test_a_position_may_come_in_any_of_its_forms(tmp_path):
    game = Game.from_dict(race())
    game.save(path := tmp_path / "it's a, b.json")
    expected = analyse(game, 2)
    for form in (game.to_dict(), path, str(path), States.of([Game(), game])[1]):
        assert analyse(form, 2.0, np.int64(0)) == expected
    for wrong in (States.of([game, game]), game.record(), None):
        with pytest.raises(CubistError, match="pass one position"):
            analyse(wrong)


def test_a_record_may_come_in_any_of_its_forms(tmp_path):
    game = Game(2, seed=0)
    game.play("end")
    game.record().save(path := tmp_path / "it's a, b.jsonl")
    expected = review(game.record()).to_dict()
    assert [review(form).to_dict() for form in (game, path, str(path))] == [expected] * 3
    assert (expected["finished"], expected["forfeited"]) == (False, False)
    assert review(game.record(notes={"forfeits": [{"seat": 0}]})).forfeited
    with pytest.raises(CubistError, match="pass a Record"):
        review(game.to_dict())


def keys(data):
    """The structure of a JSON document."""
    if isinstance(data, dict):
        return {key: value if key == "format" else keys(value) for key, value in data.items()}
    return [keys(data[0])] if isinstance(data, list) else None


def test_the_analyse_command_prints_and_saves_its_lines(tmp_path, cubist):
    Game.from_dict(race()).save(tmp_path / "race.json")
    _, shown = cubist(
        "analyse --top 1 --playouts 8 --json", tmp_path / "out", tmp_path / "race.json"
    )
    assert "Workroom A" in shown
    assert "100.0% (" in shown
    saved = json.loads((tmp_path / "out").read_text())
    assert saved["lines"][0]["moves"][-1] == "complete A 0"
    sample = json.loads((SAMPLES / "analysis-1.json").read_text())
    assert saved.keys() >= sample.keys() and saved["lines"][0].keys() >= sample["lines"][0].keys()


def test_the_analyse_command_shows_each_line_of_ones_own_last(tmp_path, cubist):
    Game.from_dict(race()).save(position := tmp_path / "race.json")
    _, shown = cubist(
        "analyse --judge master --line end",
        position,
        "--line",
        "abandon A; end",
        "--json",
        tmp_path / "out",
    )
    assert "%  end (your line)\n" in shown
    assert " 0.0%  abandon A; end (your line)\nJudged by master." in shown
    assert json.loads((tmp_path / "out").read_text())["own"]["moves"] == ["abandon A", "end"]


def test_the_analyse_command_needs_to_be_told_only_of_an_unshipped_deck(tmp_path, cubist):
    Game(2, seed=1, deck="balanced").save(tmp_path / "shipped.json")
    assert cubist("analyse", tmp_path / "shipped.json")[0] == 0
    Deck.generate(1).save(tmp_path / "mine.toml")
    Game(2, seed=1, deck=tmp_path / "mine.toml").save(tmp_path / "mine.json")
    assert cubist("analyse", tmp_path / "mine.json")[0] == 2
    assert cubist("analyse --deck", tmp_path / "mine.toml", tmp_path / "mine.json")[0] == 0


def test_the_review_command_prints_and_saves_the_blunder(tmp_path, cubist):
    thrown_away().save(tmp_path / "game.jsonl")
    _, shown = cubist("review --judge master --json", tmp_path / "out", tmp_path / "game.jsonl")
    assert "Turn 10, seat 0: cost 100.0%, a blunder\n  played  abandon A; end\n" in shown
    assert "\x1b[2J" not in shown
    saved = json.loads((tmp_path / "out").read_text())
    assert saved["turns"][0]["mistakes"][0]["played"] == ["abandon A", "end"]
    assert saved.pop("cut_off") is False
    assert keys(saved) == keys(json.loads((SAMPLES / "review-1.json").read_text()))


def test_a_result_prints_as_its_command_does(tmp_path, cubist):
    Game.from_dict(race()).save(position := tmp_path / "race.json")
    thrown_away().save(record := tmp_path / "game.jsonl")
    assert cubist("analyse", position)[1].endswith(f"\n\n{analyse(position)}\n")
    assert cubist("review", record)[1] == f"{review(record)}\n"
    assert "costliest" not in cubist("review --top 0", record)[1]


@pytest.mark.parametrize("function", [analyse, review])
def test_a_mistyped_option_is_refused(function):
    with pytest.raises(CubistError, match="no option 'jugde'; did you mean 'judge'"):
        function(Game(2, seed=1), jugde="champion")


def test_a_review_does_not_replace_its_own_record(tmp_path, cubist):
    thrown_away().save(path := tmp_path / "game.jsonl")
    before = path.read_bytes()
    for given in (path, tmp_path):
        assert (cubist("review --json", path, given)[0], path.read_bytes()) == (2, before)


@pytest.mark.parametrize("command", ["analyse", "review"])
def test_a_command_names_the_file_that_it_cannot_use(command, tmp_path, cubist):
    thrown_away().replay().save(tmp_path / "over.json")
    for name in ("over.json", "missing.json"):
        status, shown = cubist(command, tmp_path / name)
        assert status == 2
        assert shown.startswith(f"error: {tmp_path / name}")
