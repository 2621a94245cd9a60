"""The pages of feedback and of a study, in a browser as narrow as a phone."""

import base64
import re
import shutil
from xml.etree import ElementTree

import pytest

from cubist_agents.cli.main import main
from cubist_agents.study import study_games

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
WIDTH = 390
CRASHES = """
class Bot:
    def act(self, game):
        if game.turn > 3:
            raise KeyError("<b>oops")
        return "end"
"""


@pytest.fixture(scope="module")
def page():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser.new_page(viewport={"width": WIDTH, "height": 844})


@pytest.fixture(scope="module")
def feedback(tmp_path_factory):
    entries, out = map(tmp_path_factory.mktemp, ("class", "league"))
    (entries / "crashes.py").write_text(CRASHES)
    (entries / "broken.py").write_text(f"import not_installed\n{CRASHES}")
    command = "tournament --games 2 --seed 1 --workers 1 --feedback --judge champion,budget=50"
    with pytest.raises(SystemExit):
        main([*command.split(), "--entries", str(entries), "--out", str(out)])
    return out / "feedback"


@pytest.mark.parametrize(
    ("name", "error"), [("crashes", "KeyError: '<b>oops'"), ("broken", "'not_installed'")]
)
def test_the_page_of_a_bot_that_failed_begins_with_its_error(name, error, feedback, page):
    page.goto((feedback / "feedback.html").as_uri())
    entry = page.locator("li", has=page.get_by_role("link", name=name)).inner_text()
    assert error in entry and "loses most" not in entry
    page.get_by_role("link", name=name).click()
    assert error in page.locator("h1 ~ :visible").first.inner_text()
    assert "charges it most" not in page.inner_text("body")


def label_sizes(element, scale):
    """In pixels on the screen, of the words in an SVG. The digits on dice scale with the dice."""
    _, _, zoom = element.get("transform", "").partition("scale(")
    scale *= float(zoom.split(")")[0].split()[0] or 1) if zoom else 1
    if element.tag.endswith("}text") and (element.text or "").strip("-−0123456789x"):
        styled = re.search(r"([\d.]+)px", element.get("style", ""))
        yield scale * float(element.get("font-size") or styled[1])
    for child in element:
        yield from label_sizes(child, scale)


def assert_legible(page):
    pictures = page.eval_on_selector_all("img", "all => all.map(e => [e.currentSrc, e.width])")
    assert pictures
    for url, width in pictures:
        svg = ElementTree.fromstring(base64.b64decode(url.partition(",")[2]))
        assert min(label_sizes(svg, width / float(svg.get("viewBox").split()[2]))) >= 8.5
    ends = page.eval_on_selector_all("td", "all => all.map(e => e.getBoundingClientRect().right)")
    assert max(ends) <= WIDTH == page.evaluate("document.documentElement.scrollWidth")


def test_a_feedback_page_is_legible_on_a_phone(feedback, page):
    page.goto(next(feedback.glob("players/crashes-*/feedback.html")).as_uri())
    assert page.locator("picture").count() and page.locator("img.plot").is_visible()
    assert_legible(page)


def test_a_study_is_legible_on_a_phone(tmp_path, page):
    page.goto(study_games(["planner"], games=4, appraised=0, seed=1, out=tmp_path).report.as_uri())
    assert_legible(page)
