"""Which files decide what a bot does."""

import subprocess
import sys
from pathlib import Path

import pytest

from cubist_agents import make
from cubist_agents.outside.bots import Bot

BOT = "class Bot:\n    def act(self, game):\n        {}\n        return 'end'\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def files(bot):
    return {path.relative_to(Path.cwd().resolve()).as_posix() for path in bot.files()}


@pytest.mark.parametrize(
    ("line", "reached"),
    [
        ("import numpy, json", ""),
        ("import tactics", "tactics.py values.py"),
        ("from values import WORTH", "values.py tactics.py"),
        ("import plans.bid", "plans/__init__.py plans/bid.py plans/odds.py"),
        ("from plans import odds", "plans/__init__.py plans/odds.py"),
        ("from loose import notes", "loose/notes.py"),
        ("import broken", "broken.py"),
        ("importlib.import_module('loose.notes')", "loose/notes.py"),
        ("import_module(f'plans.{self.plan}')", "plans/__init__.py plans/bid.py plans/odds.py"),
        ("__import__(self.name)", "tactics.py values.py broken.py plans/__init__.py"),
    ],
)
def test_a_python_bots_files_are_those_it_imports_even_lazily(line, reached):
    sources = {
        "bot.py": "raise SystemExit('it was run')\n" + BOT.format(line),
        "tactics.py": "import values",
        "values.py": "\ufeffimport tactics\r\n",
        "broken.py": "def",
        "plans/__init__.py": "",
        "plans/bid.py": "from . import odds",
        "plans/odds.py": "",
        "loose/notes.py": "",
    }
    write({f"mine/{name}": text for name, text in sources.items()})
    expected = {f"mine/{name}" for name in ["bot.py", *reached.split()]}
    assert files(Bot.named("mine/bot.py:Bot")) == expected
    assert files(Bot(words=("python", "mine/bot.py", "--fast"))) == expected


def test_a_module_has_its_files_and_an_installed_one_only_its_packages():
    package = {"team/__init__.py": "", "team/bot.py": "import odds\nfrom .bid import BID"}
    package |= {"team/bid.py": "", "team/unused.py": "", "odds.py": ""}
    write(package)
    assert files(Bot.named("team.bot:Bot")) == set(package) - {"team/unused.py"}
    assert files(Bot(words=("python", "-m", "team.bot"))) == set(package) - {"team/unused.py"}
    write({f"site-packages/{name}": text for name, text in package.items()})
    sys.path.insert(0, "site-packages")
    own = {f"site-packages/team/{name}.py" for name in ("__init__", "bot", "bid")}
    assert files(Bot.named("team.bot:Bot")) == own


def test_a_program_has_the_files_among_its_words_and_a_lost_bot_has_none():
    write({"bot.js": "", "weights.json": ""})
    assert files(Bot(words=("node", "bot.js", "-w", "weights.json"))) == {"bot.js", "weights.json"}
    assert Bot.named("lost.py:Bot").files() == Bot.named("lost.bot:Bot").files() == []


def test_an_object_has_the_files_of_its_class():
    write({"mine/bot.py": BOT.format("import objects_odds"), "mine/objects_odds.py": ""})
    assert files(Bot.of(make("mine/bot.py:Bot"))) == {"mine/bot.py", "mine/objects_odds.py"}


def test_a_class_in_the_running_script_has_only_what_the_script_imports():
    show = "import cubist_agents.outside.bots as bots\nprint(*bots.Bot.of(Bot).files())"
    write({"script.py": BOT.format("import odds") + show, "odds.py": ""})
    shown = subprocess.check_output([sys.executable, "script.py"], text=True)
    assert shown.strip() == str(Path("odds.py").resolve())
