"""The game as OpenSpiel sees it. Run by `make test-trainers`."""

import copy
import pickle
import re
from importlib import import_module
from pathlib import Path
from random import Random

import pytest

from cubist_agents import make
from cubist_env import CubistError, Deck, Game, IllegalMove

pytestmark = pytest.mark.trainers


@pytest.fixture
def pyspiel():
    import_module("cubist_agents.openspiel")
    return import_module("pyspiel")


def luck_in_words(outcome):
    return f"draw {outcome}" if isinstance(outcome, str) else "roll {} {}".format(*outcome)


@pytest.mark.parametrize(
    "options", ["max_rounds=8", "players=3,mask=sensible,neighbours=any,mirrors=true,max_rounds=8"]
)
def test_the_game_passes_openspiels_random_simulation(pyspiel, options):
    game = pyspiel.load_game(f"python_cubist({options})")
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_whole_game_goes_as_in_our_engine_with_every_draw_and_roll_a_chance_node(
    pyspiel, players, tmp_path
):
    Deck.generate(players).save(tmp_path / "deck.toml")
    options = {"players": players, "deck": str(tmp_path / "deck.toml")}
    state = pyspiel.load_game("python_cubist", options).new_initial_state()
    game, planner = Game(players, seed=players, deck=options["deck"]), make("planner")
    start = game.to_dict()
    (cornerstone,) = start["museum"]["columns"].values()
    cards = start["sculptures"]["display"] + [slot["card"] for slot in start["artists"]["display"]]
    luck = [f"draw {start['museum']['card']}", f"cornerstone {cornerstone['value']}"]
    luck += map(luck_in_words, [*cards, start["tray"]])
    while True:
        for words in luck:
            assert sum(chance for _, chance in state.chance_outcomes()) == pytest.approx(1)
            state.apply_action(state.string_to_action(words))
        if game.is_over:
            break
        assert state.current_player() == game.current_player
        assert state.legal_actions() == list(map(int, game.legal_moves()))
        assert state.observation_tensor(1) == game.observe(1).tolist()
        state.apply_action(int(move := planner.act(game)))
        luck = map(luck_in_words, game.play(move))
    assert state.is_terminal()
    (winner,) = game.winners
    expected = [1 if seat == winner else -1 / (players - 1) for seat in range(players)]
    assert state.returns() == pytest.approx(expected)


def test_a_clone_goes_its_own_way_and_impossible_luck_is_refused(pyspiel):
    state, random = pyspiel.load_game("python_cubist").new_initial_state(), Random(0)
    with pytest.raises(IllegalMove, match="not among the outcomes"):
        state.apply_action(0)  # a roll, when the museum is to be drawn
    for _ in range(60):
        before, clone = str(state), state.clone()
        clone.apply_action(random.choice(clone.legal_actions()))
        assert str(state) == before != str(clone)
        state = clone


def test_a_bad_parameter_gets_our_own_error(pyspiel):
    with pytest.raises(CubistError, match="did you mean 'sensible'"):
        pyspiel.load_game("python_cubist(mask=sensibel)")


def test_the_search_finds_a_winning_move_on_any_deck(pyspiel):
    game, planner = Game(seed=1, deck=Deck.generate(1)), make("planner")
    while not game.is_over:
        before = game.copy()
        game.play(planner.act(game))
    assert game.winners == [before.current_player]
    assert len(before.legal_moves("sensible")) > 1
    before.play(import_module("cubist_agents.openspiel").MCTSBot().act(before))
    assert before.winners == game.winners


def test_the_search_enters_the_arena(pyspiel):
    from cubist_agents.arena import evaluate

    result = evaluate(["cubist_agents.openspiel:MCTSBot", "greedy"], games=2, max_rounds=1)
    assert (result.games, list(result.forfeits)) == (2, [])


def test_the_manuals_example_runs(capsys):
    page = (Path(__file__).parent.parent / "docs/reference/envs.md").read_text(encoding="utf-8")
    exec(re.search(r"^```py\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("[(")


def test_house_rules_add_outcomes_and_move_none(pyspiel):
    usual = pyspiel.load_game("python_cubist")
    game = pyspiel.load_game(
        "python_cubist(first_roll=1/3,complete=at-once,sculptures_to_end=2,museum_points=0,"
        "mask=sensible,max_rounds=6)"
    )
    assert game.outcomes[: len(usual.outcomes)] == usual.outcomes
    pyspiel.random_sim_test(game, num_sims=2, serialize=False, verbose=False)
    state = game.new_initial_state()
    for _ in range(9):
        state.apply_action(state.chance_outcomes()[0][0])
    named = [state.action_to_string(action) for action, _ in state.chance_outcomes()]
    assert named == [f"roll {value}" for value in range(1, 7)]


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copied_game_starts_as_the_first_does(pyspiel, clone):
    game = pyspiel.load_game("python_cubist", {"players": 3, "deck": "balanced"})
    twin = clone(game)
    assert str(twin) == str(game) and twin.num_players() == 3
    assert twin.new_initial_state().chance_outcomes() == game.new_initial_state().chance_outcomes()


def test_a_state_with_one_seat_in_first_roll_is_read_back(pyspiel):
    state = pyspiel.load_game("python_cubist", {"first_roll": "3"}).new_initial_state()
    twin = pickle.loads(pickle.dumps(state))
    assert twin.get_game().get_parameters()["first_roll"] == "3/2/2/2"
    assert twin.chance_outcomes() == state.chance_outcomes()


def test_the_default_deck_is_the_shipped_one_beside_a_file_of_its_name(
    pyspiel, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("standard").write_text("notes")
    state = pyspiel.load_game("python_cubist").new_initial_state()
    assert pickle.loads(pickle.dumps(state)).get_game().model.deck == Deck.standard()
