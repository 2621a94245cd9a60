"""What all commands share: their help, their flags and their exit statuses."""

from contextlib import contextmanager
from importlib import import_module

import pytest

from cubist_agents.arena import compare
from cubist_agents.cli.main import app
from cubist_agents.play import cluster


def test_an_interrupted_comparison_has_no_verdict(cubist, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(import_module(compare.__module__), "compare", interrupt)
    assert cubist("compare greedy random") == (130, "")


def test_the_list_of_commands_cuts_no_summary_short(cubist):
    status, text = cubist("--help")
    assert status == 0
    assert "..." not in text.partition("Commands:")[2]


@pytest.mark.parametrize("name", app.commands)
def test_help_is_worded_for_a_command_line(cubist, name):
    status, text = cubist(f"{name} --help")
    assert status == 0
    assert not [each for each in ("Python", "`", "<=", ">=", "None") if each in text]


def test_help_begins_with_the_most_used_flag_and_names_others_as_flags(cubist):
    assert "Options:\n  --games N" in cubist("evaluate --help")[1]
    assert "With --steps," in cubist("train --help")[1]


@pytest.mark.parametrize(
    "words", ["play --port 65536", "bot greedy --seed -1", "review . --top 101", "train --steps 0"]
)
def test_a_number_out_of_range_is_refused_by_its_flag(cubist, words):
    status, text = cubist(words)
    assert (status, f"{words.split()[-2]} must be a whole number" in text) == (2, True)


def test_no_cluster_is_connected_to_while_a_flag_is_wrong(cubist, monkeypatch):
    addresses = []

    @contextmanager
    def connect(address):
        addresses.append(address)
        yield None

    monkeypatch.setattr(cluster, "connect", connect)
    assert (cubist("evaluate greedy --cluster mock --games 0")[0], addresses) == (2, [])
    status, _ = cubist("evaluate greedy --cluster mock --games 2 --workers 1")
    assert (status, addresses) == (0, ["mock"])
