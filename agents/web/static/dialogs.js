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

/** This game's value of an option, which is a list if each seat has its own. */
const inForce = (option) => state.table.rules[option.name] ?? option.default;
const spoken = (value) => (value === true ? "yes" : value === false ? "no" : String(value));
const isTick = ({ values }) => values.length === 2;

export function showRules() {
  const item = (option) => {
    const seated = (value) => [value].flat().slice(0, state.table.seats.length).map(spoken).join(", ");
    const [usual, now] = [option.default, inForce(option)].map(seated);
    const changed = now !== usual && [` (published: ${usual})`, isTick(option) && `, so ${option.effect}`];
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
  const { prefix, min, max } = menu.dial;
  const isRated = chosen.startsWith(prefix) && !menu.players.includes(chosen);
  const words = { [menu.person]: "a person", [prefix]: "an opponent rated…" };
  const option = (player) => el("option", { value: player, selected: player === (isRated ? prefix : chosen) }, words[player] ?? player);
  const rating = (isRated && fresh && table.nextRating) || (isRated ? chosen : menu.rival).slice(prefix.length);
  const dial = el("input", { type: "range", min, max, step: 10, value: rating, "aria-label": `${name}'s rating`, oninput: showSeats });
  const select = el("select", { name: `seat${seat}`, onchange: showSeats }, [menu.person, prefix, ...menu.players.slice(1)].map(option));
  return el("div", { "--seat": colour(seat) }, el("label", {}, el("span", {}, el("span.swatch"), name), select), el("label.dial", {}, el("output"), dial));
}

function chosenPlayer(field) {
  const { value } = $("select", field);
  return value === state.menu.dial.prefix ? value + $("input", field).value : value;
}

function ruleField(option) {
  const { name, values, help, effect } = option;
  if (isTick(option)) {
    return el("label.tick", { title: help }, el("input", { type: "checkbox", name, checked: inForce(option) === values[1] }), sentence(effect));
  }
  const title = sentence(name.replaceAll("_", " "));
  const select = (chosen, more) => el("select", { name, ...more }, values.map((value) => el("option", { selected: value === chosen }, spoken(value))));
  if (!Array.isArray(option.default)) return el("label", { title: help }, title, select(inForce(option)));
  const ofSeat = (chosen, seat) => select(chosen, { "aria-label": `${title}, ${state.menu.colours[seat].name}`, "--seat": colour(seat) });
  return el("label", { title: help }, title, el("span.by-seat", {}, inForce(option).map(ofSeat)));
}

function chosenRule(option) {
  const shown = $$(`#setup-rules [name=${option.name}]:not([hidden])`);
  const chosen = shown.map((field) => option.values[field.selectedIndex ?? Number(field.checked)]);
  return [option.name, Array.isArray(option.default) ? chosen : chosen[0]];
}

function showSeats() {
  for (const row of $$("#setup-seats, .by-seat", form)) {
    [...row.children].forEach((field, seat) => (field.hidden = seat >= fields.count.value));
  }
  for (const field of $("#setup-seats").children) {
    $(".dial", field).hidden = $("select", field).value !== state.menu.dial.prefix;
    $("output", field).value = $("input", field).value;
  }
}

fields.count.addEventListener("change", showSeats);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  setup.close();
  const seats = $$("#setup-seats > :not([hidden])").map(chosenPlayer);
  const rules = Object.fromEntries(state.menu.options.map(chosenRule));
  if (fresh) deal({ seats, deck: fields.deck.value, rules });
  else playOn(seats);
});

for (const dialog of $$("dialog")) {
  $("[data-close]", dialog).addEventListener("click", () => dialog.close());
}
