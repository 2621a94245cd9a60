"""`cubist study`, from the command to its files."""

import base64
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import pandas as pd
import pytest

from cubist_agents import make
from cubist_agents.cli.main import main
from cubist_agents.play.folders import claimed
from cubist_agents.play.matches import Match
from cubist_agents.play.runner import play_games
from cubist_agents.stats import Estimate
from cubist_agents.study import study_games, study_records
from cubist_agents.study.decks import studies
from cubist_agents.study.decks.report import verdict
from cubist_env import CubistError, Deck, Game

TABLES = ("games", "players", "turns", "cards", "figures")


def with_card(name, **changes):
    deck = Deck.standard()
    cards = [replace(card, **changes) if card.id == name else card for card in deck.sculptures]
    return replace(deck, sculptures=cards)


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A quick study. Drawing the report is the slow part, and has tests of its own."""
    monkeypatch.setattr(studies, "study_page", lambda study: "")

    def study(out="out", agents=("planner",), **options):
        return study_games(
            agents, out=tmp_path / out, **{"games": 40, "appraised": 0, "seed": 0} | options
        )

    return study


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study by the command, of a deck whose names could do harm."""
    folder = tmp_path_factory.mktemp("study")
    deck = with_card("gate", id="=1+1<script>$x^$")
    replace(deck, name="<script>").save(folder / "deck.toml")
    options = (
        "--seed",
        0,
        "--games",
        30,
        "--appraised",
        2,
        "--workers",
        1,
        "--deck",
        folder / "deck.toml",
    )
    with pytest.raises(SystemExit, match="0"):
        main(["study", "planner", "greedy", "--out", str(folder), *map(str, options)])
    return folder


def test_pandas_opens_the_tables_and_they_agree_with_the_figures(folder):
    games, players, turns, cards, figures = (pd.read_csv(folder / f"{n}.csv") for n in TABLES)
    value = figures.set_index(["measure", "subject"])["value"]
    assert list(games.game) == list(range(30))
    assert games.groupby("seed").size().eq(2).all()
    assert len(turns) == games.turns.sum()
    assert value["game", "rounds"] == pytest.approx(games.rounds.mean())
    wins = players.groupby("agent").win_share.mean()
    assert value["agent_wins"].to_dict() == pytest.approx(wins.to_dict())
    assert value["claimed", "bench"] == (cards[cards.card == "bench"].fate == "claimed").mean()
    assert set(cards[cards.worth.notna()].game) == set(players[players.luck.notna()].game) == {0, 1}
    assert ((figures.low <= figures.value) & (figures.value <= figures.high)).all()
    assert (figures.low < figures.high).all()


def test_the_report_stands_alone_and_marks_its_correlations(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "claimer wins (correlation)" in page
    assert "worth of a use (model)" in page
    assert page.count('src="data:image/svg+xml') == page.count("src=") >= 8
    links = re.findall('href="(.*?)"', page)
    assert len(links) > 10 and all(f'id="{link.removeprefix("#")}"' in page for link in links)
    assert page.index("Verdict") < page.index("Contents") < page.index("<img")


def test_names_from_a_deck_stay_text(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    plots = "".join(base64.b64decode(data).decode() for data in re.findall('base64,(.*?)"', page))
    for markup in (page, plots):
        assert "=1+1&lt;script&gt;$x^$" in markup
        assert "<script" not in markup
    for name in ("cards", "figures"):
        assert ",'=1+1" in (folder / f"{name}.csv").read_text()
        assert ",=1+1" not in (folder / f"{name}.csv").read_text()


def test_a_study_never_replaces_another(folder, cubist):
    before = (folder / "games.csv").read_bytes()
    status, said = cubist("study greedy --games 2 --appraised 0 --out", folder)
    assert (status, "exists already" in said) == (2, True)
    assert (folder / "games.csv").read_bytes() == before


def test_a_deck_against_itself_flags_nothing(study):
    result = study(against={"deck": Deck.standard()})
    assert result.differences
    assert not result.flagged


def test_a_card_made_far_too_rich_is_found(study, tmp_path):
    result = study(games=120, against={"deck": with_card("anvil", points=40)})
    of_cards = [d for d in result.flagged if d.measure.startswith("claim")]
    assert of_cards[0].subject == "anvil"
    assert ("claim_wins", "anvil") in [(d.measure, d.subject) for d in of_cards]
    assert pd.read_csv(tmp_path / "out" / "differences.csv").flagged.sum() == len(result.flagged)


def test_the_command_compares_rules(tmp_path, cubist):
    study = "study greedy --seed 0 --games 40 --appraised 0 --workers 1"
    _, said = cubist(f"{study} --against neighbours=any --against mirrors=True --out", tmp_path)
    assert "deck standard, neighbours any, mirrors" in said
    assert "What changes" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "differences.csv").change.any()


def test_a_study_prints_as_its_command_does_and_can_be_written_as_json(study, cubist, tmp_path):
    result = study(games=4, against={"mirrors": True})
    words = "study planner --seed 0 --games 4 --appraised 0 --workers 1 --against mirrors=true"
    said = cubist(f"{words} --out", again := tmp_path / "again")[1]
    assert said == f"{replace(result, report=again / 'report.html')}\n"
    written = json.loads(json.dumps(result.to_dict()))
    assert written["against"]["game"]["rounds"] == result.against["game", "rounds"].to_dict()


def test_a_denied_agent_never_makes_that_move(study):
    assert (
        study(agents=["planner,deny=artists"], games=8).figures["artist_bids", "Franz Marc"].value
        == 0
    )


def test_the_result_is_the_same_on_any_executor(study, tmp_path):
    here = study("here", players=3)
    with ThreadPoolExecutor(2) as executor:
        assert study("there", players=3, executor=executor).figures == here.figures
    for name in TABLES:
        ours, theirs = (tmp_path / out / f"{name}.csv" for out in ("here", "there"))
        assert ours.read_bytes() == theirs.read_bytes()


def test_the_records_of_a_match_give_the_figures_of_playing_it(study, cubist, tmp_path):
    cubist(
        "evaluate planner greedy --seed 0 --games 20 --workers 1 --records", tmp_path / "records"
    )
    read = study_records(tmp_path / "records", out=tmp_path / "read", appraised=0)
    assert read.figures == study(agents=["planner", "greedy"], games=20).figures


def test_a_forfeit_stops_a_study(study, tmp_path):
    (tmp_path / "bot.py").write_text("class Cheat:\n    def act(self, game): return 'use 0'")
    with pytest.raises(CubistError, match="cannot go on.*Cheat"):
        study(agents=[f"{tmp_path / 'bot.py'}:Cheat", "greedy"], games=2)


def test_a_study_says_which_records_were_left_out_and_how_many_were_cut_off(cubist, tmp_path):
    game = Game(2, seed=0)
    game.play("end")
    game.record(notes={"cut_off": True}).save(tmp_path / "a.jsonl")
    game.record().save(tmp_path / "c.jsonl")
    game.play("end")
    game.record().save(tmp_path / "cut-off-by-0.2.jsonl")
    Game(2, seed=1).record(notes={"forfeits": [{"seat": 0}]}).save(tmp_path / "b.jsonl")
    _, said = cubist("study --appraised 0 --records", tmp_path, "--out", out := tmp_path / "out")
    for text in (said, (out / "report.html").read_text(encoding="utf-8")):
        assert "Records left out as forfeited or unfinished: 2" in text
        assert "decided by score: 2" in text
    assert dict(pd.read_csv(out / "left_out.csv").values) == {
        str(tmp_path / "b.jsonl"): "forfeited",
        str(tmp_path / "c.jsonl"): "unfinished",
    }


def test_records_of_one_deal_are_one_sample_wherever_they_lie(tmp_path, monkeypatch):
    monkeypatch.setattr(studies, "study_page", lambda study: "")
    monkeypatch.setattr(studies, "RECORDS_A_BLOCK", 4)
    played, found = play_games([make("greedy")] * 2, range(6)), []
    for table in "abc":
        for row in range(6):
            played.record(row).save(tmp_path / f"{table}{row}.jsonl")
        result = study_records(tmp_path, out=tmp_path / table, appraised=0)
        found.append(result.figures["game", "rounds"].interval)
    assert result.games == 18 and found[2] == pytest.approx(found[0])


def test_a_study_with_no_seed_draws_one_that_repeats_it(study, tmp_path):
    first, second = (study(out, games=4, seed=None) for out in "ab")
    assert first.seed != second.seed and f"seed {first.seed}" in first.setting
    assert study("c", games=4, seed=first.seed).figures == first.figures


@pytest.mark.parametrize(("shared", "deals"), [(False, 8), (True, 2)])
def test_a_users_bot_meets_no_deal_twice_on_either_side(
    shared, deals, study, tmp_path, monkeypatch
):
    def stand_in(match, fixtures, play=Match.play):  # a bot's process is slow
        return play(replace(match, entrants=match.entrants[1:] * 2), fixtures)

    monkeypatch.setattr(Match, "play", stand_in)
    monkeypatch.setattr(studies, "bots_running", lambda *_: nullcontext())
    options = {"games": 4, "max_rounds": 1, "against": {"mirrors": True}, "shared_deals": shared}
    study(agents=[f"cmd:{sys.executable}", "greedy"], **options)
    games = pd.read_csv(tmp_path / "out" / "games.csv")
    assert (len(games), games.seed.nunique()) == (8, deals)


def test_the_default_player_is_the_built_in_one_whatever_the_folder_holds(
    study, cubist, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "grandmaster").write_text("not weights")
    status, said = cubist("study --games 1 --max-rounds 1 --appraised 0 --workers 1")
    assert (status, "(grandmaster)" in said) == (0, True)


def test_cut_off_games_are_counted_for_each_variant(study):
    assert study(games=3, max_rounds=2, against={"mirrors": True}).cut_off == (3, 3)
    assert study("whole", games=3).cut_off == (0,)


def test_a_killed_study_in_the_default_folder_is_cleared_and_a_live_one_is_not(
    study, cubist, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    live, killed = (tmp_path / "runs" / f"study-{number}" for number in (1, 2))
    with claimed(live):
        for folder in (killed, live):
            (folder / ".unfinished-abc").mkdir(parents=True)
        assert cubist("study greedy --games 2 --appraised 0 --workers 1")[0] == 0
    assert [(each / ".unfinished-abc").exists() for each in (killed, live)] == [False, True]
    assert [(each / "report.html").exists() for each in (killed, live)] == [True, False]


def test_both_endings_are_common_with_the_balanced_deck(study):
    figures = study(agents=["champion,budget=300"], deck="balanced", games=240).figures
    assert min(figures["ending", way].low for way in ("museum", "fifth sculpture")) > 0.2


def test_a_bad_record_is_named_and_leaves_no_tables(tmp_path):
    Game(2, seed=0).record().save(tmp_path / "a.jsonl")
    Game(3, seed=0).record().save(tmp_path / "b.jsonl")
    with pytest.raises(CubistError, match="b.jsonl: .* 3 players, .* has 2 players"):
        study_records(tmp_path, out=tmp_path / "out", appraised=0)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["planner", "greedy", "--players", 3], "not 2 for 3 players"),
        (["planer"], "did you mean 'planner'"),
        (["planner", "--against", "gone.toml"], "gone.toml: no such file"),
        (["planner", "--against", "neighbors=any"], "did you mean 'neighbours'"),
        (["planner", "--against", "neighbours=some"], "'all' or 'any'"),
        (["planner", "--against", "mirrors=true", "--against", "mirrors=false"], "mirrors twice"),
        (["--records", "."], "holds no records"),
        (["--records", ".", "--rule", "mirrors=true"], "does not take --rule"),
        (["planner", "--records", "."], "does not take an agent"),
    ],
)
def test_a_mistake_is_refused_before_any_play(args, message, tmp_path, monkeypatch, cubist):
    monkeypatch.chdir(tmp_path)
    status, said = cubist("study", *args)
    assert status == 2
    assert message in said
    assert not list(tmp_path.iterdir())


def test_a_mark_is_met_or_missed_only_if_its_whole_interval_says_so():
    lines = verdict(
        {
            ("ending", "fifth sculpture"): Estimate(0.79, 0.75, 0.83),
            ("ending", "museum"): Estimate(0.21, 0.17, 0.25),
            ("claimed", "bench"): Estimate(0.05, 0.03, 0.08),
            ("claimed", "gate"): Estimate(0.5, 0.4, 0.6),
        }
    )
    assert [line.split(":")[0] for line in lines] == ["Met", "Unsettled", "Missed", "Met"]
