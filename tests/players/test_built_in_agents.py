import pickle
from collections import Counter

import numpy as np
import pytest
from positions import award, game_at, position

from cubist_agents import make
from cubist_agents.play.runner import agent_seeds, play_games
from cubist_agents.registry import NAMES
from cubist_env import BatchEnv, CubistError, Deck, Game

QUICK = [name for name in NAMES if name != "champion"] + ["champion,budget=15000"]
TWINS = {"0,0": [1, 1], "1,0": [2, 2]}


def kinds_played(agents, games=30, seat=0):
    played, kinds = play_games([make(name) for name in agents], range(games)), Counter()
    for index in range(games):
        record = played.record(index)
        for game, (move, _) in zip(record.games(), record.moves, strict=False):
            if game.current_player == seat:
                kinds.update([move.kind, "store"][: 1 + (move.kind == "end" and bool(move.value))])
                kinds["build B"] += move.kind == "build" and move.room == "B"
    return kinds


@pytest.mark.parametrize("name", QUICK)
def test_an_agent_plays_alike_in_a_game_a_batch_and_a_compiled_match(name):
    deck = Deck.generate(len(name))
    played = play_games([make(name)] * 2, [7, 8], deck=deck, max_rounds=6)
    record, game = played.record(1), Game(2, 8, deck=deck)
    agents = [make(name, int(agent_seeds(np.int64(8), seat)[0])) for seat in range(2)]
    agents = pickle.loads(pickle.dumps(agents))
    twins, batch = [agent.seeded(agent._seed) for agent in agents], BatchEnv(1, deck=deck)
    batch.reset(seed=8)
    for move, _ in record.moves:
        assert agents[game.current_player].act(game.copy()) == move
        assert twins[game.current_player].act(batch).tolist() == [int(move)]
        game.play(move)
        batch.step([int(move)])
    assert game.scores == played.scores[1].tolist()


@pytest.mark.parametrize("name", ["greedy", "planner", "ppo", "hard"])
def test_agents_play_legally_on_any_valid_deck(name):
    for seed in range(6):
        deck = Deck.generate(seed, wild=True)
        agents = [make(name)] * deck.player_counts[-1]
        rules = {"neighbours": ("all", "any")[seed % 2], "mirrors": seed > 2}
        played = play_games(agents, [seed], deck=deck, max_rounds=15, rules=rules)
        assert played.record(0).replay().scores == played.scores[0].tolist()


def test_two_greedy_players_finish_95_percent_of_games_within_25_rounds():
    assert play_games([make("greedy")] * 2, range(1000), max_rounds=25).truncated.mean() <= 0.05


@pytest.mark.parametrize(
    ("stronger", "weaker", "games"),
    [
        ("greedy", "random", 20),
        ("planner", "greedy", 150),
        ("planner", "stronger-planner", 150),
        ("champion,budget=300", "planner", 250),
        ("hard", "easy", 60),
    ],
)
def test_the_stronger_agent_wins_more(stronger, weaker, games):
    table = [make(stronger), make(weaker)]
    first, second = (play_games(order, range(games)).shares for order in (table, table[::-1]))
    assert (first[:, 0].mean() + second[:, 1].mean()) / 2 > 0.55


def test_the_planner_uses_artists_the_storeroom_and_the_museum():
    kinds = kinds_played(["planner"] * 2)
    assert min(kinds[kind] for kind in ("bid", "use", "store", "museum", "build B")) > 10


@pytest.mark.parametrize("agent", ["planner", "ppo", "champion,budget=100"])
@pytest.mark.parametrize(
    ("denied", "kind"),
    [("artists", "bid"), ("museum", "museum"), ("storeroom", "store"), ("workroom", "build B")],
)
def test_a_denied_kind_of_move_is_never_made(agent, denied, kind):
    kinds = kinds_played([f"{agent},deny={denied}", "greedy"], games=4)
    assert kinds[kind] == 0 < kinds["complete"]


@pytest.mark.parametrize("name", ["greedy", "planner", "champion"])
@pytest.mark.parametrize(
    ("rival", "ends"), [(["fountain"], True), (["fountain", "citadel"], False)]
)
def test_an_agent_ends_the_game_only_if_that_wins_it(name, rival, ends):
    table = position(A=TWINS, shown=["twins", "gate", "wave"])
    award(award(table, 0, "bench", "anvil", "podium", "corner"), 1, *rival)
    game, agent = Game.from_dict(table, seed=0), make(name)
    while game.current_player == 0 and not game.is_over:
        game.play(agent.act(game))
    assert game.winners == [0] * ends


def test_the_planner_finds_a_line_through_an_artist_that_greedy_steps_would_not():
    artists = {"popova-1": (0, 3, True), "gris-1": None, "marc-1": None, "pascin-1": None}
    table = position(
        A={"0,0": [1, 1], "1,0": [2]}, tray=[3], artists=artists, shown=["twins", "cross", "bench"]
    )
    game, planner = (
        Game.from_dict(award(table, 0, "swan", "anvil", "podium", "corner")),
        make("planner"),
    )
    while game.current_player == 0 and not game.is_over:
        game.play(planner.act(game))
    assert game.winners == [0]


def test_random_is_uniform_and_follows_its_seed():
    game = game_at(tray=[1, 4])
    agent = make("random", seed=1)
    moves = [agent.act(game) for _ in range(1600)]
    assert set(moves) == set(game.legal_moves())
    assert min(Counter(moves).values()) > 150
    assert moves[0] == make("random", seed=1).act(game)
    assert len({make("random", seed).act(game) for seed in range(20)}) > 3


def test_the_champions_values_are_chances_and_its_lines_can_be_played():
    champion, game = make("champion"), Game(3, seed=2)
    rich = Game.from_dict(award(game.to_dict(), 2, *game.to_dict()["sculptures"]["deck"][:3]))
    even, ahead = champion.values([game, rich])
    assert even.sum() == pytest.approx(1) and even.max() < 0.55 < ahead[2]
    lines = champion.best_turns(game, 3)
    assert len({line for line, _ in lines}) == 3
    assert [chances[0] for _, chances in lines] == sorted((c[0] for _, c in lines), reverse=True)
    for move in lines[0][0]:
        game.play(move)
    assert game.current_player == 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("planer", "did you mean 'planner'"),
        ("champion,budget=lots", "budget must be a whole number"),
        ("champion,bugdet=5", "did you mean 'budget'"),
        ("planner,deny=dice", "deny must be"),
        ("ppo,budget=5", "takes no budget"),
        ("missing.safetensors", "missing.safetensors: No such file"),
        ("bot.py", "name the bot's class"),
        (None, "a name or a path"),
    ],
)
def test_a_bad_name_is_explained(name, words):
    with pytest.raises(CubistError, match=words):
        make(name)


@pytest.mark.parametrize("name", ["random", "planner", "ppo", "champion"])
def test_an_agent_asked_to_move_in_a_finished_game_says_so(name):
    with pytest.raises(CubistError, match="over"):
        make(name).act(play_games([make("greedy")] * 2, [0]).record(0).replay())
