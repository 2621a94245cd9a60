import pytest


@pytest.fixture
def cubist(capsys):
    """Run a command here: `cubist("evaluate greedy --json", path)` gives (status, output)."""
    from cubist_agents.cli.main import main

    def run(words, *more):
        with pytest.raises(SystemExit) as ending:
            main([*words.split(), *map(str, more)])
        return ending.value.code, "".join(capsys.readouterr())

    return run
