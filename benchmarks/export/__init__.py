"""An export's seeded games in Node, Chromium and C, and the same games in Python."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np

from cubist_agents import make
from cubist_agents.export.options import TARGETS
from cubist_env import Game, Move, States
from cubist_env.packed import ONLY_ROW, packed

HERE = Path(__file__).parent
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)


def in_python(agent, games, rating=None, **setting):
    agent = make(f"{agent},quantised=true" + f",rating={rating}" * bool(rating))
    agent.plan_batch(States.deal(1, seed=0))  # compiling is not timed
    found = {"games": [], "positions": [], "thinking": 0.0, "lines": 0}
    for seed in range(games):
        game, words = Game(2 + seed % 3, seed, **setting), []
        for number in range(300):
            if game.is_over:
                break
            asked = time.perf_counter()
            lines, lengths = agent.lines(packed(game), ONLY_ROW, np.array([number]))
            found["thinking"] += 1000 * (time.perf_counter() - asked)
            found["lines"] += 1
            for move in map(Move.parse, lines[0, : lengths[0]]):
                words += move, *(" ".join(map(str, np.ravel(each))) for each in game.play(move))
        found["games"].append("; ".join(map(str, [*words, " ".join(map(str, game.scores))])))
        found["positions"].append(game.to_dict())
    return found


def node(script):
    done = subprocess.run(
        ["node", "--input-type=module"], input=script, capture_output=True, text=True
    )
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


def in_node(folder, games, rating=None):
    shutil.copy(HERE / "play.js", folder)
    call = f"play('{folder.as_uri()}', {games}, {rating or 'undefined'})"
    imports = f"import {{ play }} from '{folder.as_uri()}/play.js';"
    return node(f"{imports} console.log(JSON.stringify(await {call}))")


@contextmanager
def browsing(folder):
    """The folder's example page in Chromium, from a static server."""
    from playwright.sync_api import sync_playwright

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = partial(Quiet, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        only_here = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=[only_here]).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        try:
            yield page
        finally:
            server.shutdown()


def in_worker(page, folder, games, rating=None):
    shutil.copy(HERE / "play.js", folder)
    call = f"play('.', {games}, {rating or 'undefined'})"
    (folder / "worker.js").write_text(
        f"import {{ play }} from './play.js'; postMessage(await {call});"
    )
    return page.evaluate(
        "new Promise((done, fail) => Object.assign(new Worker('worker.js', { type: 'module' }), "
        "{ onmessage: ({ data }) => done(data), onerror: fail }))"
    )


def run_c(source, folder, target, *words):
    """Build a program against an export's library, and give its lines."""
    library, is_windows = folder / target, "windows" in target
    program = library / ("program.exe" if is_windows else "program")
    build = (
        [sys.executable, "-m", "ziglang", "cc", "-target", TARGETS[target][0]]
        if is_windows
        else ["cc"]
    )
    linked = library / ("cubist.lib" if is_windows else "libcubist.so")
    subprocess.run([*build, source, f"-I{folder}", linked, "-o", program], check=True)
    settings = {
        "WINEDEBUG": "-all",
        "WINEPREFIX": str(folder / "wine"),
        "LD_LIBRARY_PATH": str(library),
    }
    command = [*["wine"] * is_windows, program, *map(str, words)]
    done = subprocess.run(
        command, env=os.environ | settings, stdout=subprocess.PIPE, check=True, text=True
    )
    return done.stdout.splitlines()


def in_c(folder, target, games, rating=None):
    return {"games": run_c(HERE / "play.c", folder, target, games, *[rating] * bool(rating))}
