// Choosing the players, and the rules.

import { deal, playOn } from "./actions.js";
import { $, $$, el, fill } from "./dom.js";
import { colour, state } from "./state.js";

const setup = $("#setup");
const form = $("form", setup);
const fields = form.elements;
let fresh;

export const askNewGame = () => ask("New game", true);
export const askPlayOn = () => ask("Play on, with new luck", false);
export const showRules = () => $("#rules").showModal();

function ask(title, isFresh) {
  const { menu, table } = state;
  fresh = isFresh;
  $("#setup-title").textContent = title;
  for (const field of $$(".fresh", form)) field.hidden = !fresh;
  fields.count.value = table.seats.length;
  fill(fields.deck, menu.decks.map((deck) => el("option", { value: deck, selected: deck === table.deck }, deck)));
  fields.neighbours.checked = table.rules.neighbours === "any";
  fields.mirrors.checked = table.rules.mirrors;
  fill($("#setup-seats"), menu.colours.map(seatField));
  showSeats();
  setup.showModal();
}

function seatField({ name }, seat) {
  const { menu, table } = state;
  // Whoever branches from a position most likely wants to make its move.
  const mine = !fresh && table.seats[seat]?.moving && table.seats.every(({ player }) => player !== menu.person);
  const chosen = mine ? menu.person : (table.seats[seat]?.player ?? menu.rival);
  const option = (player) => el("option", { value: player, selected: player === chosen }, player === menu.person ? "a person" : player);
  return el("label", { "--seat": colour(seat) }, el("span", {}, el("span.swatch"), name), el("select", { name: `seat${seat}` }, menu.players.map(option)));
}

function showSeats() {
  $$("#setup-seats label").forEach((label, seat) => (label.hidden = seat >= fields.count.value));
}

fields.count.addEventListener("change", showSeats);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  setup.close();
  const seats = $$("#setup-seats label:not([hidden]) select").map((select) => select.value);
  const neighbours = fields.neighbours.checked ? "any" : "all";
  if (fresh) deal({ seats, deck: fields.deck.value, neighbours, mirrors: fields.mirrors.checked });
  else playOn(seats);
});

for (const dialog of $$("dialog")) {
  $("[data-close]", dialog).addEventListener("click", () => dialog.close());
}
