// Choosing the players, and the rules.

import { deal, playOn } from "./actions.js";
import { $, $$, el, fill, sentence } from "./dom.js";
import { colour, seatsToPlayOn, state } from "./state.js";

const setup = $("#setup");
const form = $("form", setup);
const fields = form.elements;
let fresh;

export const askNewGame = () => ask("New game", true);
export const askPlayOn = () => ask("Play on, with new luck", false);

/** The place of this game's value among an option's values. One that is not listed is at its default. */
const inForce = ({ name, values }) => values.indexOf(state.table.rules[name] ?? values[0]);
const spoken = (value) => (value === true ? "yes" : value === false ? "no" : String(value));

export function showRules() {
  const item = (option) => {
    const [usual, now] = [0, inForce(option)].map((place) => spoken(option.values[place]));
    const changed = now !== usual && ` (published: ${usual}), so ${option.effect}`;
    return el("li", {}, option.help, " In this game: ", el("b", {}, now), changed, ".");
  };
  const section = ([heading, paragraphs]) => [el("h3", {}, heading), paragraphs.map((text) => el("p", {}, text))];
  fill($("#rulebook"), Object.entries(state.table.rulebook.sections).map(section));
  $("#rule-deck").textContent = state.table.deckName;
  fill($("#rule-options"), state.menu.options.map(item));
  $("#rules").showModal();
}

function ask(title, isFresh) {
  const { menu, table } = state;
  fresh = isFresh;
  $("#setup-title").textContent = title;
  for (const field of $$(".fresh", form)) field.hidden = !fresh;
  fields.count.value = table.seats.length;
  fill(fields.deck, menu.decks.map((deck) => el("option", { value: deck, selected: deck === table.deck }, deck)));
  fill($("#setup-rules"), menu.options.map(ruleField));
  fill($("#setup-seats"), menu.colours.map(seatField));
  showSeats();
  setup.showModal();
}

function seatField({ name }, seat) {
  const { menu, table } = state;
  const chosen = (fresh ? table.seats[seat]?.player : seatsToPlayOn()[seat]) ?? menu.rival;
  const option = (player) => el("option", { value: player, selected: player === chosen }, player === menu.person ? "a person" : player);
  return el("label", { "--seat": colour(seat) }, el("span", {}, el("span.swatch"), name), el("select", { name: `seat${seat}` }, menu.players.map(option)));
}

function ruleField(option) {
  const { name, values, help, effect } = option;
  if (values.length === 2) {
    return el("label.tick", { title: help }, el("input", { type: "checkbox", name, checked: inForce(option) === 1 }), sentence(effect));
  }
  const choice = (value, place) => el("option", { selected: place === inForce(option) }, spoken(value));
  return el("label", { title: help }, sentence(name.replaceAll("_", " ")), el("select", { name }, values.map(choice)));
}

function chosenRule({ name, values }) {
  const field = $(`#setup-rules [name=${name}]`);
  return [name, values[field.selectedIndex ?? Number(field.checked)]];
}

function showSeats() {
  $$("#setup-seats label").forEach((label, seat) => (label.hidden = seat >= fields.count.value));
}

fields.count.addEventListener("change", showSeats);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  setup.close();
  const seats = $$("#setup-seats label:not([hidden]) select").map((select) => select.value);
  const rules = Object.fromEntries(state.menu.options.map(chosenRule));
  if (fresh) deal({ seats, deck: fields.deck.value, rules });
  else playOn(seats);
});

for (const dialog of $$("dialog")) {
  $("[data-close]", dialog).addEventListener("click", () => dialog.close());
}
