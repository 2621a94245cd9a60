import re
import runpy
from pathlib import Path

import torch

EXAMPLE = Path(__file__).parents[2] / "examples/solitaire_ppo.py"


def test_the_example_trains_and_reports_its_regret(capsys):
    threads = torch.get_num_threads()
    try:
        runpy.run_path(str(EXAMPLE))["main"](steps=2048, episodes=2)
    finally:
        torch.set_num_threads(threads)
    output = capsys.readouterr().out
    assert "bench in 3.780 turns" in output
    assert re.search(r"2,048 steps, .* regret \d+\.\d+ \(.*\), \d of 2 unfinished", output)
