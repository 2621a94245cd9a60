import base64
import csv
import html
import io
from types import SimpleNamespace
from unittest.mock import patch
from xml.etree import ElementTree

import pytest

from cubist_agents import reports
from cubist_agents.arena.tournaments import ladder
from cubist_agents.arena.tournaments.ladder import Ladder, Rated
from cubist_agents.stats import Estimate
from cubist_env import Deck, Game

HALF = Estimate(0.5, 0.4, 0.6)
NASTY = '<script>alert("$x^$")</script>'


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_csv_text_cannot_run_as_a_formula(text):
    assert list(csv.reader(io.StringIO(reports.csv_text(["name"], [[text]]))))[1] == ["'" + text]


def test_csv_keeps_numbers_commas_and_gaps():
    text = reports.csv_text(["a", "b", "c", "d"], [[-1.5, 'x,"y"', None, "\t=1\n"]])
    assert list(csv.reader(io.StringIO(text)))[1] == ["-1.5", 'x,"y"', "", "\\t=1\\n"]


def tournament_page(name, stderr=""):
    rated = Rated(name, Estimate(9, 1, 20), HALF, 2, 1, {"planner": HALF})
    planner = Rated("planner", Estimate(0, 0, 0), HALF, 2, 0, {name: HALF})
    forfeit = SimpleNamespace(
        describe=lambda count: name, position=Game(2, 0).to_dict(), stderr=stderr
    )
    conditions = SimpleNamespace(describe=lambda games, players: name, deck=Deck.standard())
    with patch.object(ladder, "first_of_each_kind", lambda forfeits: [(forfeit, 1)]):
        return Ladder((rated, planner), 2, (), 2, 0, (), conditions).to_html()


def test_a_page_can_be_saved_whatever_its_text():
    assert b"<pre>\\ud800</pre>" in tournament_page("mine", stderr="\ud800").encode()


def test_users_text_stays_text_in_a_page():
    page = tournament_page(NASTY, stderr=NASTY + "{{ 6 * 7 }}")
    assert "<script" not in page
    assert html.unescape(page).count(NASTY) == 6
    assert "{{ 6 * 7 }}" in page


def test_users_text_stays_text_in_a_plot():
    url = reports.interval_plot([NASTY], [HALF], NASTY, percent=True)
    svg = ElementTree.fromstring(base64.b64decode(url.removeprefix("data:image/svg+xml;base64,")))
    assert "".join(text.text for text in svg.iterfind(".//{*}text")).count(NASTY) == 2
    assert not svg.findall(".//{*}script")
