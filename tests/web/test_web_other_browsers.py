"""The table in Firefox and WebKit, through Selenium: `make test-browsers`."""

import json
import os
import shutil

import pytest
from puzzles import puzzle
from tables import LAPTOP, MIDDLE, ROW, serving, thrown_away

pytestmark = pytest.mark.browsers


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[0]} is not on the PATH: see CONTRIBUTING.md"
    return found


def firefox(webdriver):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.set_preference("network.dns.disabled", True)  # so that it reaches nothing but the table
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit(webdriver):
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"))
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)


@pytest.fixture(params=[firefox, webkit])
def browser(request, manager, monkeypatch):
    from selenium import webdriver

    monkeypatch.setenv("SE_OFFLINE", "true")
    manager.open(json.dumps(puzzle(tray=[3, 5], a=ROW)), "start.json")
    manager.pace = "instant"
    with serving(manager) as home, request.param(webdriver) as driver:
        driver.set_window_size(LAPTOP["width"], LAPTOP["height"] + 150)
        driver.get(home)
        yield driver


def test_a_turn_is_played_and_reviewed_and_a_file_is_opened(browser, manager, tmp_path):
    from selenium.common import StaleElementReferenceException
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.support.wait import WebDriverWait

    def find(selector, words=""):
        def ready(_):
            browser.find_element("css selector", "body[aria-busy=false]")
            node = browser.find_element("css selector", selector)
            return words in node.get_attribute("textContent") and node

        wait = WebDriverWait(browser, 60, 0.1, [StaleElementReferenceException])
        return wait.until(ready, f"no {selector} with {words!r}")

    def click(*selectors):
        for selector in selectors:
            find(selector)
            # By its place on the screen, because WebKit's driver cannot aim at a part of an SVG.
            x, y = browser.execute_script(f"return ({MIDDLE})(arguments[0])", selector)
            actions = ActionChains(browser, duration=0)
            actions.w3c_actions.pointer_action.move_to_location(x, y).click()
            actions.perform()

    def look(name):
        assert not browser.find_element("id", "error").is_displayed()
        if folder := os.environ.get("CUBIST_PICTURES"):
            browser.save_screenshot(f"{folder}/{name}-{browser.name}.png")

    click('[data-key="tray:0"]', '.stack [data-spot="0,0"] > :first-child')
    find(".log", "Stack a 3 in A")
    ActionChains(browser).send_keys("5").perform()
    find("#prompt", "The 5 can go")
    look("play")
    click('[data-key="A:2,0"]', "[data-key=ending]")
    find("#round", "Round 7")
    moves = [str(move) for move, _ in manager.session.steps]
    assert moves[:3] == ["build 3 A 0,0", "build 5 A 2,0", "end"]

    click("#review")
    find(".graph polyline")
    ActionChains(browser).send_keys(Keys.LEFT, Keys.LEFT).perform()
    find(".counter", f"{len(moves) - 2} / {len(moves)}")

    thrown_away().record().save(tmp_path / "game.jsonl")
    browser.find_element("id", "file").send_keys(str(tmp_path / "game.jsonl"))
    find(".counter", "0 / 5")
    find(".mistake", "claim Bench")
    click(".mistake")
    find("#prompt", "Better for Blue")
    look("review")
    click("[data-key=play-better]")
    find("#prompt", "Blue wins")
    click("#files")
    find("#games", "game.jsonl")
    look("end")
