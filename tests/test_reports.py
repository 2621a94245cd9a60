import base64
import csv
import io
import re
from xml.etree import ElementTree

import pytest

from cubist_agents import reports
from cubist_agents.arena.statistics import Estimate

NASTY = '<script>alert("$x^$")</script>'


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_csv_text_cannot_run_as_a_formula(text):
    assert list(csv.reader(io.StringIO(reports.csv_text(["name"], [[text]]))))[1] == ["'" + text]


def test_csv_keeps_numbers_commas_and_gaps():
    text = reports.csv_text(["a", "b", "c", "d"], [[-1.5, 'x,"y"', None, "\t=1\n"]])
    assert list(csv.reader(io.StringIO(text)))[1] == ["-1.5", 'x,"y"', "", "\\t=1\\n"]


def test_a_page_can_be_saved_whatever_its_text():
    assert b"<p>\\ud800</p>" in reports.page("title", reports.tag("p", "\ud800")).encode()


def test_users_text_stays_text_in_a_page_and_its_plots():
    plot = reports.interval_plot([NASTY], [Estimate(0.5, 0.4, 0.6)], NASTY, percent=True)
    page = reports.page(NASTY, NASTY, reports.table([NASTY], [[NASTY]]), plot)
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 6
    svg = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]+)', page)[1]))
    assert [text.text for text in svg.iterfind(".//{*}text")].count(NASTY) == 2
    assert not svg.findall(".//{*}script")
