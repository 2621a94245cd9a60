"""Draw the strategy guide's pictures from a study: python -m benchmarks.strategy_plots DIR"""

import base64
import csv
from pathlib import Path

import typer

from cubist_agents.stats import Estimate
from cubist_agents.study.decks.report import dot_plot

IMAGES = Path(__file__).parent.parent / "docs" / "images"
PICTURES = {"sculptures": "claim_worth", "artists": "artist_used", "museum": "museum_by_cards"}


def draw(study: Path) -> None:
    with open(study / "figures.csv", encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["variant"] == "base"]
    for name, measure in PICTURES.items():
        figures = {
            row["subject"]: Estimate(float(row["value"]), float(row["low"]), float(row["high"]))
            for row in rows
            if row["measure"] == measure
        }
        embedded = dot_plot(measure, figures).partition("base64,")[2].partition('"')[0]
        (IMAGES / f"strategy-{name}.svg").write_bytes(base64.b64decode(embedded))


if __name__ == "__main__":
    typer.run(draw)
