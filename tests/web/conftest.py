import shutil

import pytest
from puzzles import deck_with_markup
from tables import LAPTOP, Table, serving

from cubist_agents.web.advice import warm_up
from cubist_agents.web.manager import SessionManager
from cubist_agents.web.menu import Menu
from cubist_env import Deck, Rules

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
# The page ignores an End turn that follows another at once. Its clock is ours, so that no test
# depends on the machine's speed: a second passes between readings, unless `stopped` is set.
CLOCK = "let now = 0; Date.now = () => (now += window.stopped ? 0 : 1000);"


@pytest.fixture(scope="module")
def manager():
    manager = SessionManager(Menu(decks=[deck_with_markup()]), seed=11)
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
        context.add_init_script(CLOCK)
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
