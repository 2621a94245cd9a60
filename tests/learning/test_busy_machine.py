"""Training shares a machine with other programs."""

import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only GNU's OpenMP says how long it spins")
@pytest.mark.parametrize("first", ["cubist_agents.cli.main", "cubist_agents.learning"])
def test_torchs_threads_sleep_as_they_wait(first):
    env = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    command = [sys.executable, "-c", f"import {first}, torch"]
    env["OMP_DISPLAY_ENV"] = "VERBOSE"
    shown = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stderr
    assert "GOMP_SPINCOUNT = '0'" in shown
