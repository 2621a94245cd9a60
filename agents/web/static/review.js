// Looking back: the graph of the chances, the costliest turns, and stepping through the game.

import { seek, stepBy } from "./actions.js";
import { askPlayOn } from "./dialogs.js";
import { $, $$, el, fill, odds, percent, set, svgEl } from "./dom.js";
import { colour, state } from "./state.js";

const WIDTH = 320;
const HEIGHT = 110;

export function reviewControls() {
  const { shown, length, seats } = state.table;
  const button = (key, label, text, onclick, disabled) =>
    el("button", { "data-key": key, "aria-label": label, title: label, onclick, disabled }, text);
  return [
    button("first", "The start", "«", () => seek(0), shown === 0),
    button("back", "One move back", "‹", () => stepBy(-1), shown === 0),
    el("span.counter", {}, `${shown} / ${length}`),
    button("forward", "One move on", "›", () => stepBy(1), shown === length),
    button("last", "The end", "»", () => seek(length), shown === length),
    el("button.primary", { "data-key": "play-on", title: "Play on from this position", onclick: askPlayOn, disabled: !seats.some((seat) => seat.moving) }, "Play on"),
  ];
}

// The panel is built once for a review, so that a drag along the graph is never interrupted.
let built = null;

export function drawReview(body) {
  const { review, table } = state;
  if (!review.chances) return fill(body, el("p.muted", {}, review.failed ? "There is no review." : `The judge, ${state.menu.judge}, is going through the game…`));
  if (built !== review || !$(".graph", body)) fill(body, graph(review), accounts(review), costliest(review), el("p.muted", {}, `Judged by ${state.menu.judge}.`));
  built = review;
  set($(".cursor", body), { x1: x(table.shown), x2: x(table.shown) });
  $(".graph input", body).value = table.shown;
  $$(".now", body).forEach((cell, seat) => (cell.textContent = odds(review.chances[table.shown][seat])));
  $$(".mistake", body).forEach((mistake, i) => mistake.classList.toggle("current", review.costliest[i].index === table.shown));
}

const x = (index) => (index / Math.max(state.table.length, 1)) * WIDTH;
const y = (chance) => (1 - chance) * HEIGHT;

function graph({ chances, costliest }) {
  const curve = (seat) => chances.map((row, i) => `${x(i)},${y(row[seat])}`).join(" ");
  const dot = ({ index, seat, blunder }) =>
    svgEl("circle", { cx: x(index), cy: y(chances[index][seat]), r: blunder ? 4.5 : 3, fill: colour(seat) });
  return el(
    "div.graph",
    {},
    svgEl(
      "svg",
      { viewBox: `-5 -5 ${WIDTH + 10} ${HEIGHT + 10}`, "aria-hidden": "true" },
      [0, 0.5, 1].map((level) => svgEl("line.level", { x1: 0, x2: WIDTH, y1: y(level), y2: y(level) })),
      svgEl("text", { x: 1, y: 10 }, "100%"),
      svgEl("text", { x: 1, y: HEIGHT - 3 }, "0%"),
      state.table.seats.map(({ number }) => svgEl("polyline", { points: curve(number), stroke: colour(number) })),
      svgEl("line.cursor", { y1: 0, y2: HEIGHT }),
      costliest.map(dot),
    ),
    el("input", { type: "range", min: 0, max: state.table.length, "aria-label": "Move", oninput: (event) => seek(Number(event.target.value)) }),
  );
}

function accounts({ accounts }) {
  const signed = (change) => `${Math.round(change * 100) < 0 ? "−" : "+"}${percent(Math.abs(change))}`;
  const row = (account, seat) =>
    el("tr", { "--seat": colour(seat) },
      el("th", {}, el("span.swatch"), state.table.seats[seat].name),
      el("td.now"),
      el("td", {}, signed(account.luck)),
      el("td", {}, percent(account.cost)));
  const headings = ["", "here", "all luck", "given away"].map((text) => el("th", {}, text));
  return el("table", {}, el("tr.muted", {}, headings), accounts.map(row));
}

function costliest({ costliest }) {
  const mistake = ({ seat, round, index, cost, blunder, played, better }) =>
    el("button.mistake", { "--seat": colour(seat), onclick: () => seek(index) },
      el("b", {}, `${state.table.seats[seat].name}, round ${round}`),
      el("span.cost", { is: { blunder } }, `${blunder ? "blunder " : ""}−${(cost * 100).toFixed(1)}%`),
      el("span.line", {}, el("i", {}, "Played "), played.join("; ")),
      el("span.line", {}, el("i", {}, "Better "), better.join("; ")));
  return [el("h3", {}, costliest.length ? "Costliest turns" : "No turn gave anything away"), costliest.map(mistake)];
}
