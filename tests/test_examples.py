"""Other people's trainers run on our envs. Those marked `trainers` need `make test-trainers`."""

import json
import re
import runpy
import shlex
import sys
import tomllib
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from positions import position

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_env import Game, Move, States

EXAMPLES = Path(__file__).parent.parent / "examples"

pytestmark = pytest.mark.filterwarnings("error:Games keep being forfeited")


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def saved_agent(output):
    """The agent in the command that an example ends by printing."""
    return re.findall(r"cubist evaluate (.+) \w+$", output)[0]


def check_saved_bot(output, folder):
    assert all(tensor.isfinite().all() for tensor in torch.load(folder / "weights.pt").values())
    states = States.deal(8, players=3, seed=0)
    actions = np.asarray(make(saved_agent(output)).act_batch(states))
    assert states.action_mask("sensible")[range(8), actions].all()


def test_the_first_example_shows_a_curve_and_saves_an_agent(cubist, tmp_path, capsys):
    example("sb3_maskable_ppo")["main"](256, envs=4, checks=2, games=2, out=tmp_path / "policy")
    output = capsys.readouterr().out
    assert re.findall(r"(\d+) steps, .* wins", output) == ["128", "256"]
    assert cubist("evaluate --games 2 --workers 1", saved_agent(output), "greedy")[0] == 0


def test_the_quickstart_notebook_installs_from_its_clone_and_runs(tmp_path, monkeypatch, capsys):
    cells = json.loads((EXAMPLES / "quickstart.ipynb").read_text(encoding="utf-8"))["cells"]
    install, *code = (cell for cell in cells if cell["cell_type"] == "code")
    *command, target = shlex.split("".join(install["source"]))
    folder, extra = target.removesuffix("]").split("[")
    project = tomllib.loads((EXAMPLES / folder / "pyproject.toml").read_text(encoding="utf-8"))
    assert (
        command[:2] == ["%pip", "install"] and extra in project["project"]["optional-dependencies"]
    )

    monkeypatch.chdir(tmp_path)
    pictures, names = [], {}
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(Image=pictures.append))
    for cell in code:
        exec("".join(cell["source"]), names)
        if "parameters" in cell["metadata"].get("tags", ()):
            names |= {"STEPS": 1, "GAMES": 4}
    assert names["game"].is_over and "<svg" in names["game"]._repr_svg_()
    assert pictures[0].read_bytes().startswith(b"\x89PNG")
    assert re.search(r"against planner: \d+% .* of 4 games", capsys.readouterr().out)


def test_self_play_finishes_games_and_changes_its_network(tmp_path, capsys):
    main = example("self_play_ppo")["main"]
    main(steps=0, games=2, players=3, out=tmp_path / "before")
    capsys.readouterr()
    main(steps=1600, games=2, players=3, out=tmp_path / "after")
    assert "games ended" in (output := capsys.readouterr().out)
    check_saved_bot(output, tmp_path / "after")
    before, after = (torch.load(tmp_path / name / "weights.pt") for name in ("before", "after"))
    assert not any(torch.equal(before[name], after[name]) for name in before if "weight" in name)


def test_in_self_play_a_loser_sees_its_loss_and_no_game_leaks_into_the_next():
    names = example("self_play_ppo")
    # Seat 0 moves, seat 1 moves twice and wins, and then seat 0 begins another game.
    players = np.array([[0], [1], [1], [0], [1]])
    values = np.array([[0], [0], [0], [0], [0.5]])
    rewards = np.array([[[0, 0]], [[0, 0]], [[-1, 1]], [[0, 0]]])
    ended = np.array([[False], [False], [True], [False]])
    expected = [-1, names["GAMMA"] * names["LAMBDA"], 1, -0.5 * names["GAMMA"]]
    assert names["advantages"](players, values, rewards, ended)[:, 0] == pytest.approx(expected)


def shrunk(name, **constants):
    """An example's own globals, of which `runpy` gives only a copy."""
    names = example(name)["main"].__globals__
    names.update(constants, evaluate=partial(names["evaluate"], max_rounds=1))
    return names


def test_the_convolutional_example_scores_each_build_from_its_cell(tmp_path, capsys):
    names = shrunk("convolutional_ppo", GAMES=8, ROLLOUT=8)
    game = Game(2, seed=0)
    game.play(game.legal_moves()[0])
    states, build = States.of(game), Move.parse("build 3 B 1,0")
    rooms, *_ = names["inputs"](states.observe(observation="planes"), states.action_mask())
    assert rooms[0, :, :, :, 0].nonzero().tolist() == [[0, 1, 1]]
    assert np.unravel_index(int(names["CELL"][int(build)]), (2, 5, 5)) == (1, 1, 2)
    names["main"](steps=128, checks=1, games=2, out=tmp_path / "run")
    check_saved_bot(capsys.readouterr().out, tmp_path / "run")


def test_the_expert_iteration_example_is_short_and_reads_each_move_at_its_own_cell(
    cubist, tmp_path
):
    path, names = EXAMPLES / "expert_iteration.py", example("expert_iteration")
    assert len(path.read_text(encoding="utf-8").splitlines()) < 60
    places = names["PLACES"][int(Move.parse("build 3 B 1,0"))][-30:] - names["SUMMARY_SIZE"]
    assert places.tolist() == np.arange(69 * 25).reshape(69, 5, 5)[30:60, 1, 2].tolist()
    words = "train --optimizer soap --steps 1 --tasks 1 --games-per-task 2 --replay-size 99"
    words += " --players 3 --max-rounds 2 --check-games 1 --check-budget 1 --workers 1 --network"
    assert cubist(words, f"{path}:Network", "--out", tmp_path)[0] == 0
    states = States.deal(3, players=[2, 3, 4], seed=0)
    assert ((make(tmp_path).priors(states) > 0) == states.action_mask("sensible")).all()


def test_gumbel_alphazero_trains_and_saves_an_agent(cubist, tmp_path, capsys):
    names = shrunk("gumbel_alphazero", GAMES=8, MOVES=4, BATCHES=2, BATCH=16)
    names["main"](steps=64, checks=1, games=2, out=tmp_path / "run")
    assert "64 moves" in (output := capsys.readouterr().out)
    states = States.deal(4, seed=0)
    actions = make(saved_agent(output)).act_batch(states, np.arange(4))
    assert states.action_mask("sensible")[range(4), actions].all()


@pytest.mark.parametrize("seat", [0, 1])
def test_gumbel_search_takes_a_finished_card_for_either_seat_with_no_network(seat):
    names, table = example("gumbel_alphazero"), position(shown=["twins", "gate", "wave"])
    table["players"][seat]["workrooms"]["A"] = {"0,0": [1, 1], "1,0": [2, 2]}
    states = States.of(Game.from_dict(table | {"current": seat, "turn": 10 + seat}))
    search = names["Search"](states, names["trivial"], np.random.default_rng(0), noise=0)
    assert search.actions[0, search.choices[0]] == int(Move.parse("complete A 0"))
    assert search.visits[0].sum() == names["SIMULATIONS"]


@pytest.mark.trainers
def test_torchrl_trains_on_whole_games_of_the_aec_env(tmp_path, capsys):
    example("torchrl_ppo")["main"](games=2, players=3, out=tmp_path)
    lengths = re.findall(r"game \d: (\d+) moves", output := capsys.readouterr().out)
    assert [50 < int(length) < 10_000 for length in lengths] == [True, True]
    check_saved_bot(output, tmp_path)


@pytest.mark.trainers
def test_tianshou_trains_on_the_one_seat_env_with_no_illegal_action(tmp_path, capsys):
    example("tianshou_dqn")["main"](steps=1024, out=tmp_path)
    assert re.search(r"1,024 steps in [1-9]\d* finished games", output := capsys.readouterr().out)
    check_saved_bot(output, tmp_path)


@pytest.mark.trainers
def test_grpo_loads_the_puzzles_with_datasets_and_saves_a_model(cubist, tmp_path, capsys):
    cubist("puzzles --count 4 --difficulty easy --out", puzzles := tmp_path / "puzzles.jsonl")
    model, sizes = "HuggingFaceTB/SmolLM2-135M-Instruct", {"imitate": 2, "steps": 1, "checks": 1}
    example("grpo")["main"](*[str(puzzles)] * 2, model, out=tmp_path, seed=0, bf16=False, **sizes)
    assert len(re.findall(r"reward \S+ ± \S+ on 4 puzzles", capsys.readouterr().out)) == 6
    assert (tmp_path / "model.safetensors").exists()


@pytest.mark.trainers
def test_the_inspect_task_scores_each_answer_by_its_grade(cubist, tmp_path):
    from inspect_ai import eval as run
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    cubist("puzzles --count 2 --out", puzzles := tmp_path / "puzzles.jsonl")
    best = json.loads(puzzles.read_bytes().splitlines()[0])["best"]
    outputs = [ModelOutput.from_content("mock", text) for text in (f"Turn: {best}", "Turn: end")]
    for output in outputs:
        output.usage = ModelUsage()  # or the mock would fetch a tokeniser to count with
    model = get_model("mockllm/model", custom_outputs=outputs)
    task = example("inspect_task")["cubist"](puzzles)
    (log,) = run(task, model, log_dir=str(tmp_path), max_samples=1, display="none")
    assert [sample.scores["reward"].value for sample in log.samples] == [1, 0]


def test_the_strategy_guides_agent_beats_greedy_with_no_forfeit():
    result = evaluate([f"{EXAMPLES}/bots/guide.py:Guide", "greedy"], games=24, seed=1)
    assert not result.forfeits and result.agents[0].win_rate.value > 0.6
