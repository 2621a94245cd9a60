import json
import runpy
import shlex
from contextlib import nullcontext
from pathlib import Path

import pytest

import cubist_agents.arena.benchmark as games
from cubist_agents import benchmark, solitaire_regret
from cubist_agents.arena import evaluate
from cubist_agents.play import matches
from cubist_agents.play.matches import Scoresheet
from cubist_agents.solitaire import benchmark as solitaire
from cubist_agents.stats import Estimate
from cubist_env import CubistError
from cubist_env.seeds import hash_seed

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/samples"


class Quitter:
    """It forfeits on any deck but the standard one."""

    def act_batch(self, states):
        assert states.game(0).deck.name == "standard"
        return 671 - states.action_mask("sensible")[:, ::-1].argmax(axis=1)


class Idler:
    def act_batch(self, states):
        return ["end"] * len(states)


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setattr(games, "GAMES", {"random": 12, "greedy": 12})
    monkeypatch.setattr(games, "HELD_OUT_DECKS", 2)


def test_the_suite_is_as_its_version_was_defined(frozen):
    lines = [
        f"{games.SUITE}: {match.name}: {games.GAMES[match.opponent]} games on "
        + " ".join(deck.label.rpartition("@")[2] for deck in match.decks())
        for match in games.pairings()
    ]
    frozen("benchmark.txt", [*lines, f"{solitaire.SUITE}: {solitaire.EPISODES} episodes a card"])


def test_a_match_is_what_evaluate_gives_on_its_seed(tiny):
    result = benchmark(["greedy"])
    tasks = {task.name: task for task in result.tasks}
    seed = hash_seed("games-1", "greedy, 3 players", 0)
    alone = evaluate(["greedy"] * 3, games=12, seed=seed).agents[0].win_rate
    assert tasks["greedy, 3 players"].mean == alone
    assert [task.games for task in result.tasks] == [12] * 8
    assert result.scores["random"].value == 2.5  # it wins all: the middle of 2, 2, 3 and 4
    assert result.scores["held-out"].value == pytest.approx(
        1 + tasks["greedy, held-out"].mean.value
    )


def test_each_of_several_agents_plays_the_games_that_it_would_alone(tiny):
    seen = []
    both = benchmark({"a": "random", "b": "greedy"}, progress=lambda *done: seen.append(done))
    alone = benchmark(["greedy"])
    assert [task.by_agent[1:] for task in both.tasks] == [task.by_agent for task in alone.tasks]
    assert (both.name, both.agents, seen[-1]) == ("a", ("a", "b"), (192, 192))
    assert both.scores["score"].low == 0 < both.scores["score"].value < alone.scores["score"].value


def test_the_command_prints_a_row_and_writes_the_stored_sample(tiny, cubist, tmp_path):
    command = "benchmark greedy ppo --workers 1 --name a|b<i> --json"
    status, text = cubist(command, tmp_path / "result.json")
    written = json.loads((tmp_path / "result.json").read_text())
    sample = json.loads((SAMPLES / "benchmark-1.json").read_text())
    assert status == 0 and written.keys() >= sample.keys()
    for task, stored in zip(written["tasks"], sample["tasks"], strict=True):
        assert task.keys() >= stored.keys() and task["by_agent"] == stored["by_agent"]
    score = sample["scores"]["score"]["value"]
    header, _, row = text.splitlines()[-3:]
    assert header == "| method | suite | seeds | score | random | greedy | held-out |"
    assert row.startswith(rf"| a\|b\<i\> | games-1 | 2 | {score:.2f} (")


def test_a_forfeit_is_a_loss_that_is_shown_on_its_own_deck_and_in_the_row(
    tiny, cubist, monkeypatch
):
    monkeypatch.setattr(games, "GAMES", {"greedy": 4})
    monkeypatch.setattr(games, "TABLE_SIZES", (2,))
    monkeypatch.setattr(games, "HELD_OUT_DECKS", 1)
    status, text = cubist("benchmark --workers 1", f"{__file__}:Quitter")
    assert status == 0 and "forfeited 4 games (crash). First in table 1" in text
    assert "The position:" in text and "(forfeits: 4) |" in text.splitlines()[-1]


@pytest.fixture
def one_match(monkeypatch):
    monkeypatch.setattr(games, "GAMES", {"greedy": 4})
    monkeypatch.setattr(games, "pairings", lambda: [games.Pairing("greedy", 2, False)])
    monkeypatch.setattr(games, "_scores", lambda *_: {"score": Estimate(0, 0, 0)})


def test_a_users_bot_gets_fresh_deals_that_its_seed_repeats(one_match, monkeypatch):
    def run(agents=("Idler",), **options):
        dealt.clear()
        result = benchmark({n: f"{__file__}:{n.title()}" for n in agents}, **options)
        return result, dealt[:]

    def only_deal(tables, blocks, *_):  # a bot's process is slow to start
        for block in blocks:
            dealt.extend(each.seed for each in block.match.fixtures(block.numbers))
            yield Scoresheet.blank(len(block.numbers), 2)

    dealt = []
    monkeypatch.setattr(matches, "play_blocks", only_deal)
    monkeypatch.setattr(matches, "bots_running", lambda *_: nullcontext())
    assert benchmark(["random"]).seed is None
    published = dealt[:]
    (first, deals), (_, others) = run(), run(["Idler", "idler"])
    assert len({*deals, *others} - {*published}) == 12
    assert run(seed=first.to_dict()["seed"])[1] == deals
    shared, deals = run(shared_deals=True)
    assert deals == published and "(shared deals)" in shared.to_markdown()


class Crasher:
    def act_batch(self, states):
        raise KeyError("oops")


def test_a_bot_that_finishes_no_game_gets_its_error_and_no_row(one_match):
    with pytest.raises(CubistError, match="finished no game.*oops"):
        benchmark([f"{__file__}:Crasher"])


def test_the_opponents_are_built_in_whatever_the_folder_holds(one_match, tmp_path, monkeypatch):
    expected = benchmark(["random"]).tasks
    monkeypatch.chdir(tmp_path)
    Path("greedy").write_text("not weights")
    assert benchmark(["random"]).tasks == expected


@pytest.fixture
def few_cards(monkeypatch):
    cards = [card for card in solitaire.cards() if card.id in ("anvil", "bench", "wave")]
    monkeypatch.setattr(solitaire, "cards", lambda: cards)
    monkeypatch.setattr(solitaire, "EPISODES", 8)


def test_solitaire_is_each_agents_regret_on_each_card(few_cards):
    result = benchmark({"a": "ppo", "b": "greedy"}, solitaire=True)
    alone = solitaire_regret("greedy", ["wave"], episodes=8, seed=hash_seed("solitaire-1", "wave"))
    wave = result.tasks[-1]
    assert (wave.name, wave.games, wave.by_agent[1]) == ("wave", 8, alone.mean.value)
    assert list(result.scores) == ["regret", "4 dice", "5 dice"]
    assert result.scores["5 dice"].value == pytest.approx(wave.mean.value)


def test_solitaire_takes_a_named_agent(few_cards):
    named, plain = (benchmark([name], solitaire=True) for name in ("mine=greedy", "greedy"))
    assert (named.agents, named.tasks) == (("mine",), plain.tasks)


def test_the_row_of_an_agent_that_does_not_finish_its_cards_says_so(few_cards, cubist):
    status, text = cubist("benchmark --solitaire", f"{__file__}:Idler")
    assert status == 0 and "(unfinished: 24) | solitaire-1 | 1 |" in text.splitlines()[-1]


def test_the_baselines_train_three_seeds_for_the_budgets_in_the_manual(capsys):
    script = runpy.run_path(str(ROOT / "benchmarks/baselines.py"))
    page = (ROOT / "docs/reference/benchmark.md").read_text(encoding="utf-8")
    for track, steps in script["BUDGETS"].items():
        (row,) = (line for line in page.splitlines() if line.startswith(f"| **{track.title()}**"))
        assert f"| {steps // 10**6} million |" in row
        script["main"](["--show", "--only", track])
        *runs, measure = map(shlex.split, capsys.readouterr().out.splitlines()[:4])
        assert len({run[-1] for run in runs if run[-3] == str(steps)}) == 3
        assert ("--solitaire" in measure) == (track == "solitaire")


@pytest.mark.parametrize(
    ("agents", "options", "words"),
    [
        ([], {}, "1 to 100 agents"),
        ("ppo", {}, "a list of agents"),
        (["ppo", "ppo"], {}, "given twice"),
        (["planer"], {}, "did you mean 'planner'"),
        (["ppo"], {"name": 3}, "name must be"),
        (["ppo"], {"move_time": 0}, "move_time must be"),
    ],
)
def test_bad_arguments_are_refused(agents, options, words, tiny):
    with pytest.raises(CubistError, match=words):
        benchmark(agents, **options)
