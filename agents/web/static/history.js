// The panel under the players: the latest turns, with first steps in round 1, or the review.

import { $, el, fill, sentence } from "./dom.js";
import { drawReview } from "./review.js";
import { colour, pace, state } from "./state.js";

export function drawHistory() {
  const { phase, log, round, seats, rulebook } = state.table;
  const reviewing = phase === "review";
  const teaching = round === 1 && seats.some(({ player }) => player === state.menu.person);
  $("#pacing").hidden = reviewing || seats.every(({ player }) => player === state.menu.person);
  if ($("#pace").value !== pace()) $("#pace").value = pace();
  $("#history-title").textContent = reviewing ? "Chance of winning" : teaching && !log.length ? "First steps" : "Latest turns";
  if (reviewing) return drawReview($("#history-body"));
  const turn = ({ seat, moves }) =>
    el("li", { "--seat": colour(seat) }, el("b", {}, seats[seat].name), ` ${sentence(moves.join("; "))}.`);
  const steps = el("ol.steps", {}, rulebook.firstSteps.map((step) => el("li", {}, step)));
  fill($("#history-body"), el("ol.log", {}, log.map(turn)), teaching && [log.length > 0 && el("h3", {}, "First steps"), steps]);
}
