"""Release 0.2 as a peer. It runs its own benchmarks, in its own environment, when it is asked."""

import json
import os
import subprocess
from pathlib import Path

# `both.py` uses only names that the release has too, so it is measured by the same code.
SERVER = """
import json, runpy, sys
from benchmarks.run import MEASURES, cores_for
measures, timers = MEASURES | runpy.run_path(sys.argv[1])["MEASURES"], {}
print(json.dumps(list(measures)), flush=True)
for name, seconds in map(json.loads, sys.stdin):
    with cores_for(name):
        if name not in timers:
            timers[name] = measures[name]()
        print(timers[name](seconds) if seconds else 0, flush=True)
"""


class Release:
    """`folder` is a virtual environment with the release installed, and its checkout as source/."""

    def __init__(self, folder):
        folder, pipe = Path(folder).absolute(), subprocess.PIPE
        command = [folder / "bin" / "python", "-c", SERVER, Path(__file__).with_name("both.py")]
        own = os.environ | {"PYTHONPATH": ""}  # or it might import today's code
        self._process = subprocess.Popen(
            command, cwd=folder / "source", env=own, stdin=pipe, stdout=pipe, text=True
        )
        self.measures = json.loads(self._process.stdout.readline())

    def set_up(self, name):
        def timer(seconds):
            print(json.dumps([name, seconds]), file=self._process.stdin, flush=True)
            return float(self._process.stdout.readline())

        timer(0)
        return timer
