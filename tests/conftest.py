import pytest


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """The table saves its games here, and not in the real data folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUBIST_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def counted_seeds(monkeypatch):
    """A match with no seed draws 0, then 1 and so on, so that no test is flaky."""
    from itertools import count
    from types import SimpleNamespace

    drawn = count()
    counting = SimpleNamespace(randbits=lambda _: next(drawn))
    monkeypatch.setattr("cubist_agents.play.options.secrets", counting)


@pytest.fixture
def cubist(capsys):
    """Run a command here: `cubist("evaluate greedy --json", path)` gives (status, output)."""
    from cubist_agents.cli.main import main

    def run(words, *more):
        with pytest.raises(SystemExit) as ending:
            main([*words.split(), *map(str, more)])
        return ending.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def wait_for_exit():
    """Fail unless the processes with these ids end."""
    import time

    import psutil

    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def wait(pids):
        pids, deadline = list(pids), time.monotonic() + 60
        while any(map(running, pids)):
            assert time.monotonic() < deadline, "a process was left behind"
            time.sleep(0.01)

    return wait


@pytest.fixture
def frozen():
    """Compare lines with a file in tests/frozen. With CUBIST_REFREEZE=1, rewrite the file."""
    import os
    from pathlib import Path

    def check(name, lines):
        path, lines = Path(__file__).with_name("frozen") / name, list(lines)
        if os.environ.get("CUBIST_REFREEZE") == "1":
            path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        assert lines == path.read_text(encoding="utf-8").splitlines(), f"{name} has changed"

    return check
