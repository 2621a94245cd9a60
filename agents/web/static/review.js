// Looking back: the graph of the chances, each seat's mistakes, and stepping through the game.

import { playBetter, rollOut, seek, stepBy } from "./actions.js";
import { scrollToPlaces } from "./board.js";
import { askPlayOn } from "./dialogs.js";
import { $, $$, el, fill, odds, percent, sentence, set, svgEl } from "./dom.js";
import { colour, state } from "./state.js";
import { dieInHand, update } from "./table.js";

const WIDTH = 320;
const HEIGHT = 110;
const DOT = 4.5;

/** The buttons are kept from step to step, because a button that is replaced loses a click. */
export function drawReviewButtons(row) {
  const { shown, length, seats } = state.table;
  const button = (key, label, text, onclick) =>
    el("button", { "data-key": key, "data-repeats": true, "aria-label": label, title: label, onclick }, text);
  if (!$(".counter", row)) {
    fill(
      row,
      button("first", "The start", "«", () => seek(0)),
      button("back", "One move back", "‹", () => stepBy(-1)),
      el("span.counter"),
      button("forward", "One move on", "›", () => stepBy(1)),
      button("last", "The end", "»", () => seek(state.table.length)),
      el("button.primary", { "data-key": "play-on", title: "Play on from this position", onclick: askPlayOn }, "Play on"),
    );
  }
  set($(".counter", row), { "--digits": String(length).length }).textContent = `${shown} / ${length}`;
  const off = [shown === 0, shown === 0, shown === length, shown === length, !seats.some((seat) => seat.moving)];
  $$("button", row).forEach((each, i) => (each.disabled = off[i]));
}

export function betterPrompt() {
  const { mistake, step } = state.better;
  const place = mistake.better.length > 1 ? `, ${step + 1} of ${mistake.better.length}` : "";
  return `Better for ${state.table.seats[mistake.seat].name}${place}: ${mistake.better[step]}.`;
}

export function drawLineButtons(row) {
  if (!state.better?.steps) return fill(row);
  const next = () => (state.better.step + 1) % state.better.steps.length;
  if (!$("[data-key=better-step]", row)) {
    fill(
      row,
      el("button.option", { "data-key": "play-better", title: "Make these moves in a new game, and play on", onclick: playBetter }, "Play this line"),
      el("button.option.narrow", { "data-key": "better-show", onclick: () => showBetter(state.better.step) }, "Show"),
      el("button.option", { "data-key": "better-step", "data-repeats": true, onclick: () => showBetter(next()) }),
    );
  }
  Object.assign($("[data-key=better-step]", row), { disabled: state.better.steps.length < 2, textContent: state.better.step && !next() ? "First" : "Next" });
}

function showBetter(step) {
  state.better.step = step;
  update({ picked: dieInHand(), notice: null });
  scrollToPlaces();
}

// The panel is built once for a review, so that a drag along the graph is never interrupted.
let built = null;
let chosen = null; // the mistake that was clicked, until its explanation has been scrolled to

export function drawReview(body) {
  const { review, table } = state;
  if (!review.chances) return fill(body, el("p.muted", {}, review.failed ? "There is no review." : review.objection ?? `The judge, ${state.menu.judge}, is going through the game…`));
  if (built !== review || !$(".graph", body)) {
    fill(body, el("div.summary", {}, graph(review), accounts(review), terms(review)), el("div.rollout", { "aria-live": "polite" }), el("div.mistakes", {}, worstFirst(table.seats).map(mistakesOf)));
  }
  built = review;
  set($(".cursor", body), { x1: x(table.shown), x2: x(table.shown) });
  set($(".graph", body), { "aria-valuenow": table.shown });
  $$(".now", body).forEach((cell, seat) => (cell.textContent = odds(review.chances[table.shown][seat])));
  drawRollout($(".rollout", body), review.rollouts?.[table.shown]);
  for (const mistake of $$(".mistake", body)) mistake.classList.toggle("current", Number(mistake.dataset.index) === table.shown);
  if (chosen?.matches(".current")) {
    chosen.scrollIntoView({ block: "nearest" });
    if (state.better?.steps) chosen = null; // until then the controls may still grow over it
  }
}

function drawRollout(place, lines) {
  const points = (share) => (share * 100).toFixed(1);
  const result = ({ won, behind, close }) => {
    if (!behind) return `wins ${percent(won.value)}`;
    const [low, high] = behind.interval;
    const gap = `${points(Math.abs(behind.value))} ± ${points((high - low) / 2)} points ${behind.value < 0 ? "ahead" : "behind"}`;
    return low === high ? "the same line" : close ? `too close to tell: ${gap}` : gap;
  };
  const entry = (line, rank) => el("p", {}, el("b", {}, `${line.played ? "Played" : rank ? "Next" : "Best"}, ${result(line)}. `), `${sentence(line.words.join("; "))}.`);
  if (!state.table.seats.some((seat) => seat.moving)) fill(place);
  else if (lines) fill(place, lines.length ? lines.map(entry) : el("p.muted", {}, "Rolling out…"));
  else if (!$("button", place)) fill(place, el("button.option", { "data-key": "roll-out", title: "Play the best lines and the played one out many times", onclick: rollOut }, "Roll out this turn"));
}

const x = (index) => (index / Math.max(state.table.length, 1)) * WIDTH;
const y = (chance) => (1 - chance) * HEIGHT;

function graph({ chances, costliest }) {
  const curve = (seat) => chances.map((row, i) => `${x(i)},${y(row[seat])}`).join(" ");
  const centre = ({ index, seat }) => ({ cx: x(index), cy: y(chances[index][seat]) });
  const dot = (mistake) => svgEl("circle", { ...centre(mistake), r: mistake.blunder ? DOT : 3, fill: colour(mistake.seat) });
  const picture = svgEl(
    "svg",
    { viewBox: `-5 -5 ${WIDTH + 10} ${HEIGHT + 10}`, "aria-hidden": "true" },
    [0, 0.5, 1].map((level) => svgEl("line.level", { x1: 0, x2: WIDTH, y1: y(level), y2: y(level) })),
    svgEl("text", { x: 1, y: 10 }, "100%"),
    svgEl("text", { x: 1, y: HEIGHT - 3 }, "0%"),
    state.table.seats.map(({ number }) => svgEl("polyline", { points: curve(number), stroke: colour(number) })),
    svgEl("line.cursor", { y1: 0, y2: HEIGHT }),
    costliest.map(dot),
  );
  // A dot is wider than a move, so anywhere on it means its mistake.
  const follow = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
    const distance = (mistake) => Math.hypot(centre(mistake).cx - at.x, centre(mistake).cy - at.y);
    const [hit] = costliest.filter((mistake) => distance(mistake) <= DOT).sort((a, b) => distance(a) - distance(b));
    seek(hit?.index ?? Math.round((at.x / WIDTH) * state.table.length));
  };
  const slider = { role: "slider", tabindex: 0, "aria-label": "Move", "aria-valuemin": 0, "aria-valuemax": state.table.length };
  const onpointerdown = (event) => {
    event.currentTarget.setPointerCapture(event.pointerId);
    follow(event);
  };
  const onpointermove = (event) => event.currentTarget.hasPointerCapture(event.pointerId) && follow(event);
  return el("div.graph", { ...slider, onpointerdown, onpointermove }, picture);
}

function accounts({ accounts, terms }) {
  const signed = (change) => `${Math.round(change * 100) < 0 ? "−" : "+"}${percent(Math.abs(change))}`;
  const row = (account, seat) =>
    el("tr", { "--seat": colour(seat) },
      el("th", {}, el("span.swatch"), state.table.seats[seat].name),
      el("td.now"),
      el("td", {}, signed(account.luck)),
      el("td", {}, percent(account.cost)));
  const headings = ["", "here", "luck", "given away"].map((text) => el("th", { title: terms[text] }, text));
  return el("table", {}, el("tr.muted", {}, headings), accounts.map(row));
}

function terms({ terms, judge, forfeited }) {
  const entries = Object.entries(terms).map(([term, meaning]) => el("p", {}, el("b", {}, `${term}: `), meaning));
  return [
    forfeited && el("p.muted", {}, "A seat forfeited. The judge sees only the board, so only the final result counts that."),
    el("details", {}, el("summary.muted", {}, `What these mean. Judged by ${judge}.`), entries),
  ];
}

/** The list may be longer than its panel, so the seat with the costliest turn leads it. */
function worstFirst(seats) {
  const order = new Set([...state.review.costliest.map(({ seat }) => seat), ...seats.keys()]);
  return [...order].map((seat) => seats[seat]);
}

function mistakesOf({ number, name }) {
  const own = state.review.costliest.filter(({ seat }) => seat === number);
  const button = ({ player, round, index, cost, blunder, played, better }) =>
    el("button.mistake", { "--seat": colour(number), "data-index": index, onclick: ({ currentTarget }) => ((chosen = currentTarget), seek(index)) },
      el("span.name", {}, el("b", {}, `Round ${round}`), el("span.muted", {}, ` ${player}`)),
      el("span.cost", { is: { blunder } }, `${blunder ? "blunder " : ""}−${(cost * 100).toFixed(1)}%`),
      el("span.line", {}, el("i", {}, "Played "), played.join("; ")),
      el("span.line", {}, el("i", {}, "Better "), better.join("; ")));
  return el("section", {}, el("h3", {}, own.length ? `${name}'s costliest turns` : `${name} gave nothing away`), own.map(button));
}
