"""How a result's table is laid out."""

import sys

import pytest

from cubist_agents.results import table_text

MOVES = "; ".join(["place 3 A 0,0"] * 12)


@pytest.fixture(autouse=True)
def narrow_window(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")


def test_text_is_aligned_left_and_figures_right(capsys):
    print(table_text([["agent", "wins"], ["立体派", "100.0%"], ["ppo", "0.0%"]]))
    assert capsys.readouterr().out.splitlines() == [
        "agent     wins",
        "------ -------",
        "立体派  100.0%",
        "ppo       0.0%",
    ]


def test_users_text_is_not_markup_and_cannot_steer_a_terminal(capsys):
    print(table_text([["[/b]"], ["[red]:smile:[/red] \x1b[2J\n"]]))
    header, _, row = capsys.readouterr().out.splitlines()
    assert (header, row) == ("[/b]", r"[red]:smile:[/red] \x1b[2J\n")


@pytest.mark.parametrize("settings", [{}, {"FORCE_COLOR": "1", "TERM": "dumb"}])
def test_a_log_gets_each_row_whole_on_one_line(settings, capsys, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    print(table_text([["chance", "moves"], ["51.0%", MOVES]], text_last=True))
    assert capsys.readouterr().out.splitlines()[2:] == [f" 51.0%  {MOVES}"]


def test_a_terminal_wraps_the_last_text_and_keeps_all_of_it(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print(table_text([["chance", "moves"], ["51.0%", MOVES]], text_last=True))
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 40
    assert " ".join(lines[2:]).split() == ["51.0%", *MOVES.split()]
