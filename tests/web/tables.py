"""A served table, and a page that is played as a person would play it."""

import json
import os
import threading
from contextlib import contextmanager
from pathlib import Path

from fastapi.testclient import TestClient
from puzzles import race

from cubist_agents.web.manager import SessionManager
from cubist_agents.web.menu import Menu
from cubist_agents.web.server import address, create_app, create_server, listen
from cubist_env import Deck, Game, Rules

DATA = Path(__file__).parents[1] / "data"
LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 740}
SCREENS = [{"width": w, "height": h} for w, h in ((390, 844), (768, 1024), (960, 600), (1280, 720))]
ROW = {"0,0": [3], "1,0": [4]}


@contextmanager
def serving(manager):
    """The address of a table on loopback."""
    server = create_server(manager)
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        home = address(listener)
        thread.start()
        try:
            yield home
        finally:
            server.should_exit = True
            thread.join()


def after(position, *moves):
    game = Game.from_dict(position, seed=1)
    for move in moves:
        game.play(move)
    return game


def with_bids(position, *bids):
    for shown, bid in zip(position["artists"]["display"], bids, strict=False):
        shown["bid"] = bid and dict(zip(("player", "value", "ready"), bid, strict=True))
    return position


def thrown_away():
    """Blue abandons a winning sculpture, and Red wins."""
    return after(race(), "build 6 B 0,0", "abandon A", "end", "build 5 A 1,0", "complete A 2")


class Client(TestClient):
    """A table with no browser."""

    def __init__(self, seats=("you", "planner"), agents=(), folder=None):
        self.manager = SessionManager(Menu(agents), 5, folder)
        self.manager.deal(seats, Deck.standard(), Rules())
        super().__init__(create_app(self.manager), base_url="http://127.0.0.1:8642")

    def act(self, path, **body):
        return self.post(f"/api/{path}", json={"version": self.manager.version, **body})

    def open(self, content):
        content = json.dumps(content) if isinstance(content, dict) else content
        return self.post("/api/open?name=mine.json", content=content)

    @property
    def position(self):
        return self.get("/api/table").json()["position"]


class Table:
    def __init__(self, manager, page):
        self.manager, self.page = manager, page

    @property
    def game(self):
        return self.manager.session.game

    @property
    def moves(self):
        return [str(move) for move, _ in self.manager.session.steps]

    @property
    def prompt(self):
        return self.page.locator("#prompt")

    def open(self, content):
        text = json.dumps(content) if isinstance(content, dict) else content
        file = {"name": "game.json", "mimeType": "text/plain", "buffer": text.encode()}
        self.page.set_input_files("#file", file)
        self.settle()

    def click(self, *keys):
        """A real press of the mouse in the middle of each thing, whatever lies on top of it."""
        for key in keys:
            self.point(f'[data-key="{key}"]')

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def sit(self, position, seats):
        """Put a position on the table with these players."""
        self.manager.open(json.dumps(position), "game.json")
        self.manager.play_on(seats)
        self.manager.version += 1
        self.catch_up()

    def restart(self, resume=False):
        """As a new `cubist play` on the same port would, with the same folder of games."""
        with self.manager.lock:
            self.manager.close()
            fresh = SessionManager(self.manager.menu, folder=self.manager.saved.folder)
            if not (resume and fresh.resume()):
                fresh.deal(["you", "easy"], Deck.standard(), Rules())
            fresh.pace = "paused"
            vars(self.manager).update(vars(fresh))

    def catch_up(self):
        self.page.wait_for_selector(f'body[data-version="{self.manager.version}"]')
        self.settle()

    def point(self, selector):
        self.page.mouse.click(*self.middle(selector))
        self.settle()

    def middle(self, selector):
        return self.page.evaluate(MIDDLE, selector)

    def box(self, key):
        return self.page.evaluate(BOX, f'[data-key="{key}"]')

    def picture(self, name):
        """With a folder named in CUBIST_PICTURES, leave a screenshot in it."""
        if folder := os.environ.get("CUBIST_PICTURES"):
            self.page.screenshot(path=f"{folder}/{name}-{self.page.viewport_size['width']}.png")

    def from_menu(self, text):
        self.point("#files")
        box = self.page.locator("#file-menu").get_by_text(text).bounding_box()
        self.page.mouse.click(box["x"] + 20, box["y"] + 10)
        self.settle()

    def saved(self, what="the record"):
        with self.page.expect_download() as download:
            self.from_menu(f"Save {what}")
        return Path(download.value.path()).read_text()

    def play_on(self, *seats):
        self.click("play-on")
        for number, seat in enumerate(seats):
            self.page.select_option(f"[name=seat{number}]", seat)
        self.point("#setup .primary")

    def in_sight(self, selector):
        """Whether a thing is on the screen from top to bottom, with nothing over it."""
        self.page.wait_for_selector(selector)
        return self.page.evaluate(IN_SIGHT, selector)  # in one call, which no redraw can split

    def settle(self):
        self.page.evaluate(SETTLE)

    def make(self, move):
        """Point the way that a player would to make one of the moves of a usual turn."""
        mover = self.game.to_dict()
        tray, bonus = mover["tray"], mover["players"][mover["current"]]["bonus"]
        place = move.cell and f"{move.room or 'museum'}:{move.cell[0]},{move.cell[1]}"
        if move.kind in ("build", "museum", "bid", "fix") and not mover["pending"]:
            if move.kind == "bid" and move.value in mover["salvage"]:
                self.click(f"salvage:{mover['salvage'].index(move.value)}")
            elif move.kind in ("build", "bid") and move.value in tray:
                self.click(f"tray:{tray.index(move.value)}")
            else:
                first = next(i for i, faces in enumerate(bonus) if move.value in faces)
                self.click(
                    f"bonus:{str(move).split()[1] if move.kind == 'fix' else first}:{move.value}"
                )
        if move.kind == "end":
            direct = self.page.evaluate(DIRECT_END)
            kept = " and ".join(str(move).split()[1:])
            if direct == "End the turn" + (kept and f", keeping {kept}"):
                return self.click("ending")
            self.click("keep" if direct else "ending", str(move))
        elif move.kind == "adjust":
            first = move.value and next(i for i, faces in enumerate(bonus) if move.value in faces)
            self.click(place or f"bonus:{first}:{move.value}", str(move))
        else:
            self.click(
                place or (f"artist:{move.slot}" if move.kind in ("bid", "use") else str(move))
            )
            if self.page.locator("[data-key=confirm]").count():
                self.click("confirm")


# In one call, which costs a fraction of Playwright's own waiting.
SETTLE = """async () => {
  for (const end = performance.now() + 60000; document.body.ariaBusy === 'true';) {
    if (performance.now() > end) throw new Error('the page stays busy');
    await new Promise(done => setTimeout(done, 2));
  }
}"""
MIDDLE = """selector => {
  const node = document.querySelector(selector);
  if (!node) throw new Error(`no ${selector}`);
  node.scrollIntoView({block: 'nearest'});
  const box = node.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}"""
BOX = "selector => document.querySelector(selector).getBoundingClientRect().toJSON()"
DIRECT_END = "() => document.querySelector('[data-key=ending]').ariaLabel"
IN_SIGHT = """selector => {
  const node = document.querySelector(selector);
  const {left, right, top, bottom} = node.getBoundingClientRect(), x = (left + right) / 2;
  return [top + 3, bottom - 3].every(y => node.contains(document.elementFromPoint(x, y)));
}"""
