import shutil
import webbrowser

import pytest
import uvicorn
from fastapi.testclient import TestClient
from puzzles import deck_with_markup
from tables import LAPTOP, Table, serving

from cubist_agents.web.manager import SessionManager
from cubist_agents.web.menu import Menu
from cubist_agents.web.server import warm_up
from cubist_env import Deck, Rules

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
# The page ignores an End turn that follows another at once. Its clock is ours, so that no test
# depends on the machine's speed: a second passes between readings, unless `stopped` is set.
CLOCK = "let now = 0; Date.now = () => (now += window.stopped ? 0 : 1000);"
# The page looks for changes every 800 ms, which would be most of the time of some tests.
HURRY = """const later = setTimeout;
setTimeout = (task, ms, ...more) => later(task, task.name === 'watch' ? 150 : ms, ...more);"""


@pytest.fixture(autouse=True)
def games(tmp_path_factory, monkeypatch):
    """Where this test's own tables save their games."""
    monkeypatch.setenv("CUBIST_DATA_DIR", str(data := tmp_path_factory.mktemp("data")))
    return data / "games"


@pytest.fixture
def started(monkeypatch):
    """What `cubist play` would have served. `during` may play there before the command stops."""
    seen = {}

    def run(self, sockets):
        seen["address"] = sockets[0].getsockname()
        client = TestClient(self.config.app, base_url="http://localhost")
        seen["client"] = client
        seen.pop("during", lambda _: None)(client)
        seen.update(menu=client.get("/api/menu").json(), table=client.get("/api/table").json())

    monkeypatch.setattr(uvicorn.Server, "run", run)
    monkeypatch.setattr(webbrowser, "open", lambda url: seen.update(opened=url))
    return seen


@pytest.fixture(scope="module")
def manager(tmp_path_factory):
    menu = Menu(decks=[deck_with_markup()], judge="master")  # whose play never changes
    manager = SessionManager(menu, 11, tmp_path_factory.mktemp("games"))
    warm_up(manager.menu.judge)
    manager.deal(["you", "you"], Deck.standard(), Rules())
    return manager


# Not for the whole session: Playwright keeps an event loop running, which other tests cannot share.
@pytest.fixture(scope="module")
def served(manager):
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with serving(manager) as home, sync_playwright() as playwright:
        quiet = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        context = browser.new_context(viewport=LAPTOP, reduced_motion="reduce")
        context.add_init_script(CLOCK + HURRY)
        faults, own = [], (home, f"blob:{home}")
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page = context.new_page()
        page.goto(home)
        page.wait_for_selector("#prompt")
        yield Table(manager, page), faults


@pytest.fixture
def table(served):
    table, faults = served
    table.page.set_viewport_size(LAPTOP)
    if table.manager.pace != "paused":
        table.page.select_option("#pace", "paused", force=True)
        table.settle()
    table.page.evaluate("() => { document.activeElement.blur(); window.stopped = false; }")
    yield table
    found, faults[:] = faults[:], []
    assert not found
