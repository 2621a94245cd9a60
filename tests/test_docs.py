"""The manual is true: its examples run, its links lead somewhere and its reference is whole."""

import re
from pathlib import Path

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

from cubist_agents.arena import evaluate
from cubist_agents.solitaire.solver import rate_cards
from cubist_env import Deck, Rules
from cubist_env.rules.options import OPTIONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def pages_with(pattern):
    found = [page for page in PAGES if re.search(pattern, page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("page", found, ids=lambda page: str(page.relative_to(ROOT)))


@pages_with(EXAMPLE)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = {"__name__": "__main__"}  # so that its classes can be sent to a bot's process
    text = page.read_text(encoding="utf-8")
    for example in EXAMPLE.finditer(text):
        lines_above = "\n" * text.count("\n", 0, example.start(1))  # for true line numbers
        exec(compile(lines_above + example[1], str(page), "exec"), script)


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


def build_site(site, **settings):
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(site), **settings))


def test_the_site_builds_and_its_reference_has_every_public_name(tmp_path):
    build_site(tmp_path)
    html = "".join(page.read_text(encoding="utf-8") for page in tmp_path.glob("api/*.html"))
    # An entry runs from its heading to the next. A field may be listed in its class's entry.
    _, *parts = re.split(r'<h\d id="(cubist_[\w.]+)"', html)
    entries = dict(zip(parts[::2], parts[1::2], strict=True))
    shown = {"cubist_env.cubist_v0"} | set(entries)
    shown |= {f"cubist_env.{name}" for name in re.findall(r"<code>(cubist_v0\.\w+)\(", html)}
    for path, entry in entries.items():
        *_, owner, name = path.split(".")
        fields = re.findall(r"<b><code>(\w+)</code></b>", entry)
        shown |= {name, f"{owner}.{name}", *(f"{name}.{each}" for each in ("__init__", *fields))}
    public = (ROOT / "tests/frozen/names.txt").read_text(encoding="utf-8").splitlines()
    missing = [name for line in public if (name := line.partition("(")[0]) not in shown]
    assert not missing, f"no docstring, or no line in docs/api: {' '.join(missing)}"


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
    assert "\n".join(rows) + "\n\n" in (ROOT / "docs/rules.md").read_text(encoding="utf-8")


def test_the_strategy_guide_has_the_exact_figures_of_the_standard_cards():
    guide = (ROOT / "docs/strategy.md").read_text(encoding="utf-8")
    for card, turns, rate, mark in rate_cards(Deck.standard(), Rules()):
        row = re.search(rf"^\| {card.id}{f', a {mark}' if mark else ''} \| `.*", guide, re.M)
        assert f"| {card.points} | {len(card.bonus)} | {turns:.2f} | {rate:.2f} |" in row[0]


def test_the_batched_example_beats_random_play_with_no_forfeit():
    result = evaluate([f"{ROOT}/examples/bots/batched.py:Batched", "random"], games=20)
    assert not result.forfeits
    assert result.agents[0].win_rate.low > 0.5
