"""The manual is true: its examples run, its links lead somewhere and its reference is whole."""

import io
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
import torch
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

from cubist_agents.arena import evaluate
from cubist_agents.cli.main import app, main
from cubist_agents.solitaire.solver import rate_cards
from cubist_env import Deck, Game, Rules, cubist_v0
from cubist_env.rules.options import OPTIONS

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# A shell line that starts with one of these is not run. Any other must start with `cubist`.
OTHER_PROGRAMS = {"pip", "make", "python", "dask", "srun", "source", "export", "sleep"}
# A command with one of these is only parsed: it needs a server, or takes minutes.
ONLY_PARSED = ("--cluster", "llm:", "cubist compile")

# Flags that are added to a command. Of two values the last counts.
_MATCH = "--max-rounds 3 --workers 1"
SMALLER = {
    "evaluate": f"--games 2 {_MATCH}",
    "compare": "--margin 0.4 --workers 1",
    "tournament": f"--games 2 {_MATCH}",
    "study": f"--games 2 --appraised 1 {_MATCH}",
    "review": "--judge master,budget=2",
    "analyse": "--playouts 2 --luck network",
    "rate": "--decisions 2 --top 1 --workers 1",
    "puzzles": "--count 1",
    "benchmark": "--workers 1",
    "exploit": "--games 2 --workers 1",
    "play": "--no-browser --port 0",
    "train": "--workers 1 --checks 1 --check-games 2 --max-rounds 3",
}
SMALLER_LEARNERS = {
    "ppo": "--num-envs 24 --n-steps 2 --deck-pool 2 --imitation-envs 24 --imitation-batches 1",
    "master": "--tasks 1 --games-per-task 4 --search-budget 2 --check-budget 2 --replay-ratio 0.1",
}


def pages_with(pattern):
    found = [page for page in PAGES if re.search(pattern, page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("page", found, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """An empty folder but for the files that the manual takes for granted."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples/bots", "examples/bots")
    shutil.copy(ROOT / "examples/expert_iteration.py", "examples")
    shutil.copy(ROOT / "tests/samples/record-1.jsonl", "game.jsonl")
    Path("class").mkdir()
    shutil.copy(ROOT / "examples/bots/starter.js", "class/ada.js")
    monkeypatch.setenv("CUBIST_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    monkeypatch.setattr("cubist_agents.arena.benchmark.GAMES", {"random": 12})
    monkeypatch.setattr("cubist_agents.arena.benchmark.HELD_OUT_DECKS", 2)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # two wait for each other while another test has the second core
    yield
    torch.set_num_threads(threads)


def parse(words):
    """Fail if a command or a flag does not exist. No value is read, so nothing is connected to."""
    command = app
    while isinstance(command, click.Group):
        command, words = command.commands[words[0]], words[1:]
    return command.make_parser(click.Context(command)).parse_args(list(words))[0]


def made_smaller(words):
    line = f"{shlex.join(words)} {SMALLER.get(words[0], '')}"
    if words[0] == "export" and "--to" in words:  # tests/export builds each, from these kernels
        return ["export", "--help"]
    if words[0] == "review" and "--agent" in words:
        line += " --takeover-games 1 --workers 1"
    if words[0] == "train":
        usual = "master" if "--network" in words else "ppo"
        line += " " + SMALLER_LEARNERS[parse(words).get("method", usual)]
    # A longer run stays longer, so that one can be resumed to a new total.
    line = re.sub(r"--steps \d+", "--steps 10", line)
    return shlex.split(re.sub(r"--minutes (\d+)", lambda n: f"--steps {int(n[1]) * 5}", line))


def run_line(line, monkeypatch):
    program, *words = shlex.split(line, comments=True) or ["sleep"]
    if program == "python" and "http.server" not in words:
        assert (ROOT / (words[1].replace(".", "/") + ".py" if "-m" in words else words[0])).exists()
    if program in OTHER_PROGRAMS:
        return
    assert program == "cubist", f"this line is neither run nor on the list: {line}"
    if "<" in words:
        *words, _, file = words
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(file).read_bytes())))
    parse(words)
    if not any(mark in line for mark in ONLY_PARSED):
        with pytest.raises(SystemExit) as ending:
            main(made_smaller(words))
        assert ending.value.code == 0, line


@pages_with(EXAMPLE)
def test_the_examples_of_a_page_run_in_order(page, readers_folder, monkeypatch):
    script = {"__name__": "__main__"}  # so that its classes can be sent to a bot's process
    text = page.read_text(encoding="utf-8")
    for example in EXAMPLE.finditer(text):
        if example[1] == "python":
            lines_above = "\n" * text.count("\n", 0, example.start(2))  # for true line numbers
            exec(compile(lines_above + example[2], str(page), "exec"), script)
        else:
            for line in example[2].replace("\\\n", " ").splitlines():
                run_line(line, monkeypatch)


@pytest.mark.parametrize(
    "line",
    ["cubist evaluate nobody", "cubist evalute", "cubist compile --fast", "python gone.py", "ls"],
)
def test_a_broken_shell_example_fails(line, readers_folder, monkeypatch):
    with pytest.raises((AssertionError, KeyError, click.UsageError)):
        run_line(line, monkeypatch)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages_with(r"\]\(")
def test_the_links_of_a_page_lead_somewhere_in_the_repository(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert not [
        page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme
    ]


def build_site(site, **settings):
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(site), **settings))


def test_the_site_builds_and_its_reference_is_whole(tmp_path):
    build_site(tmp_path)

    def html(pattern):
        return "".join(p.read_text(encoding="utf-8") for p in tmp_path.glob(f"reference/{pattern}"))

    # An entry runs from its heading to the next. A field may be listed in its class's entry.
    _, *parts = re.split(r'<h\d id="(cubist_[\w.]+)"', api := html("api/*.html"))
    entries = dict(zip(parts[::2], parts[1::2], strict=True))
    shown = {"cubist_env.cubist_v0"} | set(entries)
    shown |= {f"cubist_env.{name}" for name in re.findall(r"<code>(cubist_v0\.\w+)\(", api)}
    for path, entry in entries.items():
        *_, owner, name = path.split(".")
        fields = re.findall(r"<b><code>(\w+)</code></b>", entry)
        shown |= {name, f"{owner}.{name}", *(f"{name}.{each}" for each in ("__init__", *fields))}
    public = (ROOT / "tests/frozen/names.txt").read_text(encoding="utf-8").splitlines()
    missing = [name for line in public if (name := line.partition("(")[0]) not in shown]
    assert not missing, f"no docstring, or no line in docs/reference/api: {' '.join(missing)}"

    options = re.sub(r"\s+", " ", re.sub("<.*?>", "", entries["cubist_agents.arena.evaluate"]))
    assert re.search(r"max_rounds \( ?int ?, default: 60 ?\) – .*? 1 to 1,000", options)

    commands = html("commands.html") + html("hyperparameters.html")
    listed = (ROOT / "tests/frozen/commands.txt").read_text(encoding="utf-8")
    assert set(re.findall(r"--[\w-]+", listed)) <= set(re.findall(r"--[\w-]+", commands))

    game, fields = Game(seed=0), set(re.findall(r"<td><code>(\w+)</code>", html("encoding.html")))
    for encoded in (game.observe(), game.observe(observation="planes")["planes"]):
        assert set(cubist_v0.split(encoded)) <= fields


@pytest.mark.parametrize("link", ["gone.md", "page.md#gone", "../README.md#gone", "../gone.py"])
def test_a_broken_link_fails_the_build(link, tmp_path, caplog):
    (docs := tmp_path / "docs").mkdir()
    (tmp_path / "README.md").write_text("# Home\n[a page](docs/page.md#top)")
    (tmp_path / "bot.py").write_text("print('the bot')")
    sound = "# Top\n[home](../README.md#home) [a bot](../bot.py)"
    settings = {"docs_dir": str(docs), "nav": ["index.md", "page.md"]}

    (docs / "page.md").write_text(sound)
    build_site(tmp_path / "site", **settings)
    assert 'href="files/bot.py.html"' in (tmp_path / "site/page.html").read_text(encoding="utf-8")
    assert "the bot" in (tmp_path / "site/files/bot.py.html").read_text(encoding="utf-8")

    (docs / "page.md").write_text(f"{sound} [broken]({link})")
    with pytest.raises(Abort):
        build_site(tmp_path / "site", **settings)
    assert "gone" in caplog.text


def test_the_table_of_rule_options_is_as_they_are_declared():
    rows = ["| option | default | values | meaning |", "| --- | --- | --- | --- |"]
    for name, option in OPTIONS.items():
        default, *values = (f"`{v!r}`".replace("'", '"') for v in (option.default, *option.values))
        listed = ", ".join(values) + " for each seat" * option.is_by_seat
        rows.append(f"| `{name}` | {default} | {listed} | {option.help} |")
    assert "\n".join(rows) + "\n\n" in (DOCS / "reference/rules.md").read_text(encoding="utf-8")


def test_the_strategy_guide_has_the_exact_figures_of_the_standard_cards():
    guide = (DOCS / "guides/strategy.md").read_text(encoding="utf-8")
    for card, turns, rate, mark in rate_cards(Deck.standard(), Rules()):
        row = re.search(rf"^\| {card.id}{f', a {mark}' if mark else ''} \| `.*", guide, re.M)
        assert f"| {card.points} | {len(card.bonus)} | {turns:.2f} | {rate:.2f} |" in row[0]


def test_the_batched_example_beats_random_play_with_no_forfeit():
    result = evaluate([f"{ROOT}/examples/bots/batched.py:Batched", "random"], games=20)
    assert not result.forfeits
    assert result.agents[0].win_rate.low > 0.5
