"""Seeded play, summed up in plain JSON, for a release to record and later ones to repeat.

It uses only release 0.1's public names, so the same code runs under every release. Where a later
one lets the judge be chosen, it is given 0.1's.
"""

import hashlib
import inspect
import json
import tempfile
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import seeded_bots

from cubist_agents import analyse, arena, make, review
from cubist_agents.arena import evaluate
from cubist_agents.study import study_games
from cubist_env import BatchEnv, Deck, Game, Record, Rules

AGENTS = [
    *("random", "greedy", "planner", "first-planner", "stronger-planner", "museum-planner"),
    *("ppo", "champion", "easy", "medium", "hard"),
    *("random,deny=workroom", "greedy,deny=museum", "ppo,deny=artists", "planner,budget=40"),
    *("planner,deny=storeroom,deny=artists", "champion,budget=300,deny=storeroom"),
]
#: The players, a generated deck's seed, and the rule options.
TABLES = {
    "2 players": (2, None, {}),
    "3 players, generated deck, mirrors": (3, 7, {"mirrors": True}),
    "4 players, any neighbours": (4, None, {"neighbours": "any"}),
}
POOL = {"greedy": 2, "random": 1, "planner": 1, "ppo": 1, "easy": 1}
CHAMPION = make("champion")
CHAMPION.known_rules = None  # it judges games under rule options too
JUDGE = {"judge": CHAMPION} if len(inspect.signature(review).parameters) > 1 else {}


def table(name):
    """The players, and the keyword arguments for the deck and rules."""
    players, deck, rules = TABLES[name]
    cards = {} if deck is None else {"deck": Deck.generate(deck, shapes="all")}
    return players, {"rules": Rules(**rules)} | cards


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


class Digests:
    """A running digest of each named array: its type, its shape and its values."""

    def __init__(self):
        self.hashes = {}

    def add(self, **arrays):
        for name, value in arrays.items():
            if isinstance(value, dict):
                self.add(**value)
            elif value is not None:
                array = np.asarray(value)
                running = self.hashes.setdefault(name, hashlib.sha256())
                running.update(f"{array.dtype} {array.shape}".encode())
                if array.dtype.kind == "f":
                    array = np.rint(array.astype(float) * 10_000).astype(np.int64)
                running.update(array.tobytes())

    def summary(self):
        return {name: running.hexdigest()[:16] for name, running in self.hashes.items()}


def describe(record):
    """A game in one line, with a digest of every move, roll and draw."""
    moves = [(str(move), luck) for move, luck in record.moves]
    scores = [int(score) for score in record.replay().scores]
    return f"{len(moves)} moves, scores {scores}, {digest(moves)}"


def play(game, agent="planner", turns=60):
    """Play on until this turn, with a copy of the agent in each seat."""
    seats = [make(agent, seed=10 + seat) for seat in range(game.players)]
    while not game.is_over and game.turn < turns:
        game.play(seats[game.current_player].act(game))
    return game


def position(name, turns, seed=5):
    players, options = table(name)
    return play(Game(players, seed, **options), turns=turns)


def pick(masks, step):
    """An action from each mask, with no generator that a library's release could change."""
    allowed = [np.flatnonzero(mask) for mask in np.atleast_2d(masks)]
    places = [int(digest([step, row]), 16) for row in range(len(allowed))]
    return np.array([a[n % len(a)] if len(a) else 0 for a, n in zip(allowed, places, strict=True)])


def agent_in_games(agent):
    found = {}
    for name in TABLES:
        players, options = table(name)
        found[name] = describe(play(Game(players, 1, **options), agent, turns=40).record())
    return found


def agent_in_a_batch(agent):
    batch = BatchEnv(3, (2, 3, 4), rules=Rules(neighbours="any", mirrors=True), max_rounds=5)
    batch.reset(2)
    bot, seen = make(agent, seed=3), Digests()
    for _ in range(80):
        actions = bot.act(batch)
        seen.add(actions=actions, observation=batch.step(actions).observation)
    return seen.summary()


def evaluation(agents, **options):
    """The result, and each game's record."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = evaluate(agents, records=folder, **options).to_dict()
        except getattr(arena, "NeverPlayed", ()) as error:
            result = error.result.to_dict()
        paths = sorted(Path(folder).glob("*.jsonl"))
        records = {path.name: describe(Record.load(path)) for path in paths}
    for forfeit in result["forfeits"]:  # the wording is free to improve
        del forfeit["detail"], forfeit["stderr"]
    return {"result": result, "records": records}


def agent_in_the_arena(agent):
    found = {}
    for name in TABLES:
        players, options = table(name)
        agents = [agent, *["random", "greedy", "easy"][: players - 1]]
        played = evaluation(agents, games=players, seed=4, max_rounds=8, **options)
        found[name] = list(played["records"].values())
    return found


def refereed(bot, others, **options):
    agents = {"mine": f"{seeded_bots.__file__}:{bot}"} | {name: name for name in others}
    return evaluation(agents, seed=6, shared_deals=True, move_time=120, start_time=300, **options)


def champions_judgement(name):
    champion = make("champion")
    games = [position(name, turns) for turns in (0, 5, 12, 200)]
    lines = champion.best_turns(games[2], 3)
    return {
        "values": champion.values(games).tolist(),
        "best_turns": [[", ".join(map(str, moves)), chances.tolist()] for moves, chances in lines],
    }


def keys_and_copies(name):
    game = position(name, 6)
    copies = [game.copy(), game.copy(), game.copy().copy(), game.copy(seed=9), game]
    return {
        "key": game.key().hex(),
        "played on": [describe(play(each, "greedy", turns=14).record()) for each in copies],
    }


def batch_play(players, **options):
    batch, seen = (
        BatchEnv(12, players, deck=["standard", Deck.generate(7, shapes="all")], **options),
        Digests(),
    )
    step, stopped = batch.reset(8), 0
    agent = make("greedy")  # random moves alone would never finish a game
    for number in range(300):
        step = batch.step(agent.act(batch) if number % 5 else pick(step.action_mask, number))
        if number == 250:
            step = batch.play_randomly(40)
        fields = "observation action_mask move_features player rewards terminated truncated"
        seen.add(seeds=batch.seeds, **{field: getattr(step, field) for field in fields.split()})
        if len(rows := np.flatnonzero(step.terminated | step.truncated)):
            stopped += len(rows)
            seen.add(last_scores=batch.last_scores(rows), last_seen=batch.last_observations(rows))
    return seen.summary() | {"games": stopped}


def one_seat_play(env):
    seen, shares = Digests(), []
    observation, info = env.reset(seed=11)
    for number in range(200):
        seen.add(observation=observation, action_mask=info["action_mask"], seat=info["seat"])
        observation, reward, terminated, truncated, info = env.step(
            int(pick(info["action_mask"], number)[0])
        )
        seen.add(reward=reward, terminated=terminated, truncated=truncated)
        if terminated or truncated:
            shares.append(info["share"])
            seen.add(last_observation=observation)
            observation, info = env.reset()
    return seen.summary() | {"shares": shares}


def one_seat(**options):
    return one_seat_play(gymnasium.make("Cubist-v0", observation="int8", **options))


def vector_play(envs):
    seen, shares = Digests(), []
    observations, infos = envs.reset(seed=12)
    for number in range(100):
        seen.add(observation=observations, action_mask=infos["action_mask"], seat=infos["seat"])
        observations, rewards, terminated, truncated, infos = envs.step(
            pick(infos["action_mask"], number)
        )
        seen.add(reward=rewards, terminated=terminated, truncated=truncated)
        shares += [float(infos["share"][row]) for row in np.flatnonzero(terminated | truncated)]
    return seen.summary() | {"shares": shares}


def vector(**options):
    return vector_play(gymnasium.make_vec("Cubist-v0", 6, observation="int8", **options))


def sb3_vector(**options):
    from cubist_agents.learning import CubistVecEnv

    envs, seen, endings = CubistVecEnv(6, observation="int8", **options), Digests(), []
    envs.seed(13)
    observations = envs.reset()
    for number in range(100):
        seen.add(observation=observations, action_mask=envs.action_masks())
        observations, rewards, dones, infos = envs.step(pick(envs.action_masks(), number))
        seen.add(reward=rewards, done=dones)
        for info in (infos[row] for row in np.flatnonzero(dones)):
            seen.add(last_observation=info["terminal_observation"])
            endings.append(
                f"seat {info['seat']} against {[int(place) for place in info['opponents']]}: "
                f"share {info['share']:.2f} in {info['episode']['l']} steps"
            )
    return seen.summary() | {"endings": endings}


def study():
    with tempfile.TemporaryDirectory() as folder:
        agents, out = ["planner", "greedy"], Path(folder, "study")
        found = study_games(
            agents, out=out, games=8, appraised=2, against={"mirrors": True}, **JUDGE
        )
    return {
        variant: {
            f"{measure}: {subject}": f"{figure.value}" if np.isnan(figure.value) else figure.value
            for (measure, subject), figure in figures.items()
        }
        for variant, figures in found.by_variant
    }


def cases():
    """Each case's name, and the function that plays it."""
    two, three, four = TABLES
    found = {}
    for agent in AGENTS:
        found[f"{agent} in games"] = partial(agent_in_games, agent)
        found[f"{agent} in a batch"] = partial(agent_in_a_batch, agent)
        found[f"{agent} in the arena"] = partial(agent_in_the_arena, agent)
    for name in TABLES:
        found[f"champion's judgement, {name}"] = partial(champions_judgement, name)
        found[f"keys and copies, {name}"] = partial(keys_and_copies, name)
    pool = {"players": 3, "opponents": POOL, "move_features": True, "rules": Rules(mirrors=True)}
    mine = {"players": 3, "opponents": [seeded_bots.PlayingOut(), "random"], "max_rounds": 5}
    for name, form in {"one seat": one_seat, "vector env": vector, "SB3 env": sb3_vector}.items():
        found[name] = form
        found[f"{name} against a pool"] = partial(form, **pool)
        found[f"{name} against a bot that plays out"] = partial(form, **mine)
    mixed = {"mask": "sensible", "move_features": True, "reward": "score", "max_rounds": 10}
    return found | {
        "batch": partial(batch_play, 2),
        "batch of mixed tables": partial(
            batch_play, (2, 3, 4), rules=Rules(neighbours="any", mirrors=True), **mixed
        ),
        "evaluate": partial(evaluation, ["planner", "ppo"], games=70, seed=1),
        "evaluate less luck": partial(
            evaluation, ["medium", "greedy"], games=4, seed=0, adjust_luck=True, **JUDGE
        ),
        "evaluate a seeded bot": partial(refereed, "Seeded", ["easy"], games=18, max_rounds=4),
        "evaluate a bot that forfeits": partial(
            refereed, "Forfeiting", ["random", "planner"], games=3
        ),
        "analyse": lambda: analyse(position(two, 12), top=3, playouts=8, seed=2, **JUDGE).to_dict(),
        "analyse four players": lambda: analyse(position(four, 9), top=2, **JUDGE).to_dict(),
        "review": lambda: review(
            position(three, 6).record(names=["a", "b", "c"]), **JUDGE
        ).to_dict(),
        "study": study,
    }
