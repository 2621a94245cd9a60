import numpy as np
import pytest

from cubist_agents import make
from cubist_env import CubistError, Deck, Game, Record, Rules, States
from cubist_env import record as recorded_play


def played(game, moves=1000):
    greedy = make("greedy")
    while moves and not game.is_over:
        game.play(greedy.act(game))
        moves -= 1
    return game


def shares_of(game, seats):
    return [(seat in game.winners) / len(game.winners) for seat in range(seats)]


@pytest.fixture
def folder(tmp_path):
    played(Game(2, 0)).record().save(tmp_path / "a.jsonl")
    return tmp_path


@pytest.mark.filterwarnings("error")
def test_each_move_of_mixed_games_has_its_position_action_and_final_shares(folder):
    played(Game(4, 1, deck=Deck.generate(1), rules=Rules(mirrors=True))).record().save(
        folder / "b.JSONL"
    )
    text = played(Game(3, 2)).record().dumps()
    (folder / "c.jsonl").write_bytes(text.replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    for other in ("notes.txt", "._a.jsonl"):
        (folder / other).write_text("no record")
    records = [Record.load(folder / name) for name in ("a.jsonl", "b.JSONL", "c.jsonl")]
    states, actions, shares = States.from_records(folder)
    expected = States.of([game for each in records for game in list(each.games())[:-1]])
    assert np.array_equal(states.keys(), expected.keys())
    assert np.array_equal(states.observe(), expected.observe())
    assert actions.tolist() == [int(move) for each in records for move, _ in each.moves]
    endings = [[shares_of(each.replay(), 4)] * len(each.moves) for each in records]
    assert shares.tolist() == sum(endings, [])
    assert states.apply(actions).is_over.sum() == 3
    assert not states.__getstate__()["states"][:, :24].any()  # no luck

    chosen, _, shares = States.from_records([folder / "c.jsonl", str(folder / "a.jsonl")])
    assert chosen.players[[0, -1]].tolist() == [3, 2] and shares.shape == (len(chosen), 3)


def test_unfinished_games_are_refused_or_left_out_or_decided_by_score(folder):
    whole, game = len(States.from_records(folder)[0]), played(Game(3, 1), 80)
    game.record().save(folder / "b.jsonl")
    Game(4, 0).record().save(folder / "c.jsonl")
    with pytest.raises(CubistError, match=r'b\.jsonl: the game is not over.*"skip".*"score"'):
        States.from_records(folder)
    assert States.from_records(folder, unfinished="skip")[2].shape == (whole, 2)
    shares = States.from_records(folder, unfinished="score")[2]
    assert shares.shape == (whole + 80, 3) and not game.is_over
    assert shares[-1].tolist() == [score == max(game.scores) for score in game.scores]


def test_forfeited_games_are_left_out_even_if_they_were_played_to_the_end(folder):
    lost = {"forfeits": [{"seat": 0, "turn": 2, "cause": "crash"}]}
    played(Game(3, 1)).record(notes=lost).save(folder / "b.jsonl")
    with pytest.raises(CubistError, match=r"b\.jsonl: the game was forfeited"):
        States.from_records(folder)
    assert set(States.from_records(folder, unfinished="score")[0].players) == {2}
    with pytest.raises(CubistError, match="no moves to use. 1 forfeited"):
        States.from_records(folder / "b.jsonl", unfinished="skip")


def test_a_bad_file_among_good_ones_is_named_with_its_line_and_can_be_skipped(folder):
    good, lines = States.from_records(folder)[0], (folder / "a.jsonl").read_text().splitlines()
    (folder / "0.jsonl").write_text("\n".join([*lines[:4], '{"move": "use 0"}']))
    with pytest.raises(CubistError, match=r"0\.jsonl, line 5: use 0"):
        States.from_records(folder)
    assert np.array_equal(States.from_records(folder, on_error="skip")[0].keys(), good.keys())


def test_a_wrong_place_or_option_is_refused(tmp_path):
    for given, words in [
        (tmp_path, "holds no records"),
        (tmp_path / "gone", "gone: "),
        (None, "expected a folder"),
        ("", "expected a folder"),
        ([], "no moves to use"),
    ]:
        with pytest.raises(CubistError, match=words):
            States.from_records(given)
    with pytest.raises(CubistError, match="unfinished must be"):
        States.from_records(tmp_path, unfinished=True)


def test_more_records_than_memory_holds_are_refused_after_a_few(folder, monkeypatch):
    monkeypatch.setattr(recorded_play, "_SAMPLE", 2)
    monkeypatch.setattr("cubist_env.packed._SURE_TO_FIT", 0)
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 1e6}))
    with pytest.raises(CubistError, match="100 games need about"):
        States.from_records([folder / "a.jsonl"] * 100)
