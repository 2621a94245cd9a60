"""Record what release 0.1 plays and stores, for `test_release_0_1.py` to hold later ones to.

The files are never recorded again to make a test pass. To add a case, run this with 0.1's code:

    git worktree add ../cubist-0.1 462428c
    python -m venv ../cubist-0.1/.venv
    ../cubist-0.1/.venv/bin/pip install "../cubist-0.1[train]"
    ../cubist-0.1/.venv/bin/python tests/releases/0.1/record.py [PART ...]

With no part named, it records them all.
"""

import gzip
import json
import pickle
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from cubist_env import Deck, Game, Move, cubist_v0

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import seeded_play  # noqa: E402
import stored_play  # noqa: E402


def write(name, found):
    (HERE / name).write_text(json.dumps(found, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def record_play():
    write("play.json", {name: case() for name, case in seeded_play.cases().items()})


def emptied(name):
    shutil.rmtree(HERE / name, ignore_errors=True)
    (HERE / name).mkdir()
    return HERE / name


def record_pickles():
    options = {"deck": Deck.generate(7, shapes="all"), "neighbours": "any", "mirrors": True}
    game = seeded_play.play(Game(3, 21, **options), turns=10)
    game.play(game.legal_moves("sensible")[0])
    game.copy()  # so that the pickle has to remember how many copies were made
    settings = {"reward": "score", "mask": "sensible", "move_features": True, "max_rounds": 8}
    envs = [cubist_v0.env(3, **options, **settings), cubist_v0.raw_env(max_rounds=10)]
    for env in envs:
        env.reset(seed=22)
        stored_play.step_aec(env, 25)
    things = {
        "game": game,
        "record": game.record(names=["Ada", "Béla", "Chi"], notes={"round": 1}),
        "moves": [Move.parse(action) for action in range(0, 672, 11)],
        "deck": Deck.generate(8, shapes="all"),
        "aec-env": envs[0],
        "raw-aec-env": envs[1],
        "aec-env-before-reset": cubist_v0.env(4, mirrors=True, max_rounds=5),
    }
    folder = emptied("pickles")
    for name, thing in things.items():
        (folder / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(thing), mtime=0))
    # From the things themselves, so that the test also finds what pickling lost.
    write("pickles.json", {name: stored_play.PICKLES[name](it) for name, it in things.items()})


def record_runs():
    from cubist_agents.learning import TrainConfig, train

    found = {}
    for method, steps in (("ppo", 1024), ("value", 1)):
        folder = emptied(f"run-{method}")
        settings = {"teacher": None, "width": 16, "check_games": 4, "seed": 1, "workers": 1}
        train(TrainConfig(out=folder, method=method, steps=steps, mirrors=True, **settings))
        shutil.rmtree(folder / "tensorboard")  # its files are named for the machine
        (folder / ".lock").unlink(missing_ok=True)
        found[method] = stored_play.agent_plays(f"{folder}{',budget=50' * (method == 'value')}")
    write("runs.json", found)


def record_tournament():
    """As if it had been stopped: two tables whole, one in part, and three not begun."""
    folder = emptied("tournament")
    write("tournament.json", stored_play.play_tournament(folder).to_dict())
    kept = [folder / "settings.json", *sorted(folder.glob("blocks/*"))[:5]]
    for path in folder.rglob("*"):
        if path.is_file() and path not in kept:
            path.unlink()


def record_sb3():
    from sb3_contrib import MaskablePPO

    from cubist_agents.learning import CubistVecEnv, MoveScorerPolicy

    envs, path = CubistVecEnv(2, move_features=True), HERE / "move-scorer.zip"
    settings = {"n_steps": 32, "batch_size": 32, "n_epochs": 2, "learning_rate": 0.01, "seed": 1}
    model = MaskablePPO(MoveScorerPolicy, envs, policy_kwargs={"net_arch": [16, 8]}, **settings)
    model.learn(256).save(path)
    judged, played = stored_play.model_judges(model), stored_play.agent_plays(f"sb3:{path}")
    write("move-scorer.json", {"steps": model.num_timesteps, "judged": judged, "played": played})


PARTS = {
    "play": record_play,
    "pickles": record_pickles,
    "runs": record_runs,
    "tournament": record_tournament,
    "sb3": record_sb3,
}

if __name__ == "__main__":
    if (installed := version("cubist-env")) != "0.1.0":
        sys.exit(f"this records release 0.1.0, but {installed} is installed")
    if unknown := [part for part in sys.argv[1:] if part not in PARTS]:
        sys.exit(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
