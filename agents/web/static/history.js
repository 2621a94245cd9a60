// The panel under the players: first steps, then the latest turns, or the review.

import { $, el, fill, sentence } from "./dom.js";
import { drawReview } from "./review.js";
import { colour, state } from "./state.js";

const FIRST_STEPS = [
  "Pick a die, then a lit place in a workroom.",
  "Equal dice stack. Side by side they differ by one.",
  "Build a card's shape and claim its points and bonus dice.",
  "Five cards, or a finished museum, end the game.",
];

export function drawHistory() {
  const { phase, log, round, seats } = state.table;
  const reviewing = phase === "review";
  const teaching = round === 1 && phase === "person";
  $("#pacing").hidden = reviewing || seats.every(({ player }) => player === state.menu.person);
  $("#history-title").textContent = reviewing ? "Chance of winning" : teaching ? "First steps" : "Latest turns";
  if (reviewing) return drawReview($("#history-body"));
  const turn = ({ seat, moves }) =>
    el("li", { "--seat": colour(seat) }, el("b", {}, seats[seat].name), ` ${sentence(moves.join("; "))}.`);
  const steps = FIRST_STEPS.map((step) => el("li", {}, step));
  fill($("#history-body"), teaching ? el("ol.steps", {}, steps) : el("ol.log", {}, log.map(turn)));
}
