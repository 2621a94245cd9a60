// The front seat's dice, the prompt, and the buttons of a turn.

import { ask, askHint, choose, stepAgent, toggleReview, undo } from "./actions.js";
import { askNewGame } from "./dialogs.js";
import { $, el, fill, odds, sentence } from "./dom.js";
import { bonusDie, die, pickableDie } from "./pieces.js";
import { reviewControls } from "./review.js";
import { choicesAt, choicesWith, colour, hinted, state } from "./state.js";

const PLACES = { A: "in A", B: "in B", museum: "in the museum", artist: "on an artist" };

export function drawControls() {
  const { table } = state;
  const seat = table.seats[table.front];
  const text = prompt(seat);
  const controls = $("#controls");
  controls.style.setProperty("--seat", colour(seat.number));
  fill(
    controls,
    el("div.talk", {}, el("p", { id: "prompt", is: { notice: state.notice, tip: state.hint } }, text), options(seat)),
    el("span.muted.supply", { title: "Dice that are not in play" }, `supply ${seat.supply}`),
    hand(seat),
    el("div.buttons", {}, buttons(seat)),
  );
  document.documentElement.style.setProperty("--controls", `${controls.offsetHeight}px`);
  if ($("#spoken").textContent !== text) $("#spoken").textContent = text;
}

function prompt(seat) {
  const { table, picked, asking, notice, hint } = state;
  const { phase, last, seats } = table;
  const told = last && `${seats[last.seat].name}: ${last.words}.`;
  if (notice) return notice;
  if (phase === "over") return `${table.status}.`;
  if (phase === "review") return `${told ?? "The start."} ${last?.kind === "end" || !seats.some((s) => s.moving) ? `${table.status}.` : ""}`;
  if (phase === "agent") return last && seats[last.seat].moving ? told : `${table.status}…`;
  if (asking) return asking === "end" ? "Which dice do you keep?" : "Which one?";
  if (hint) return `Hint from ${state.menu.judge} (chance to win ${odds(hint.chance)}): ${hint.words.join(", then ")}.`;
  if (table.task) return table.task;
  if (picked) {
    const places = new Set(choicesWith(picked.pick).map(({ target }) => PLACES[target.split(":")[0]]).filter(Boolean));
    if (!places.size) return `This ${picked.value} has nowhere to go now.`;
    return `The ${picked.value} can go ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(places)}. Choose a lit place.`;
  }
  const people = seats.filter(({ player }) => player === state.menu.person).length;
  const turn = people > 1 ? `${seat.name}'s turn.` : "Your turn.";
  if (table.choices.some(({ target }) => target.startsWith("sculpture"))) return `${turn} You can claim a card!`;
  if (table.choices.some(({ pick }) => pick)) return `${turn} Pick a die to see where it can go.`;
  return `${turn} No die can be placed: end the turn when you are ready.`;
}

function options(seat) {
  const choices = choicesAt(state.asking ?? "prompt");
  const fullest = [...choices].sort((a, b) => b.dice.length - a.dice.length);
  const face = (choice) => {
    if (choice.dice.length) return choice.dice.map((value) => die(value, seat.number));
    return choice.target === "end" ? "None" : sentence(choice.label);
  };
  return el("div.options", {}, fullest.map((choice) => choiceButton(choice, "option", face(choice))));
}

function choiceButton(choice, kind, ...content) {
  const attributes = {
    is: { hinted: hinted().includes(choice) },
    "data-key": choice.moves[0],
    "aria-label": sentence(choice.label),
    onclick: () => choose(choice),
  };
  return el(`button.${kind}`, attributes, content);
}

function hand(seat) {
  const { phase, last } = state.table;
  const show = (id, value) => (phase === "person" ? pickableDie(id, value, seat.number) : die(value, seat.number));
  const group = (label, dice, always) =>
    (dice.length > 0 || always) &&
    el(`div.group.${label}`, {}, el("span.muted", {}, label.replace("-", " ")), el("div", {}, dice.length ? dice : el("span.die.socket")));
  const singles = (place) => seat[place].map((value, i) => show(`${place}:${i}`, value));
  const faces = [seat.tray, seat.storeroom, seat.salvage, seat.bonus].flat(2);
  return el(
    "div.hand",
    { is: { rolling: state.before && last?.rolled && seat.moving, crowded: faces.length > 6 } },
    group("lifted", singles("lifted")),
    group("tray", singles("tray"), seat.moving),
    group("stored", seat.storeroom.map((value) => die(value, seat.number)), !seat.moving),
    group("bonus-dice", seat.bonus.map((faces, i) => bonusDie(faces, seat.number, (value) => show(`bonus:${i}:${value}`, value)))),
    group("salvage", singles("salvage")),
  );
}

function buttons(seat) {
  const { phase, canUndo } = state.table;
  const button = (key, text, onclick, more = {}) => el("button", { "data-key": key, onclick, ...more }, text);
  const undoing = button("undo", "Undo", undo, { disabled: !canUndo, title: "Back as far as the last roll or draw (U)" });
  if (phase === "review") return reviewControls();
  if (phase === "over") {
    const again = button("again", "New game", askNewGame, { is: { primary: true } });
    return [canUndo && undoing, button("look-back", "Review the game", toggleReview), again];
  }
  if (phase === "agent") {
    const waits = state.stalled || state.pace === "paused";
    return waits && button("step", state.stalled ? "Try again" : "Next move", stepAgent, { is: { primary: true } });
  }
  return [undoing, button("hint", hinted().length ? "Play hint" : "Hint", askHint, { title: `Ask ${state.menu.judge} (H)` }), ending(seat)];
}

/** One press ends the turn with all that can be kept, unless there is a choice of dice to make. */
function ending(seat) {
  const ends = choicesAt("end");
  const most = Math.max(...ends.map(({ dice }) => dice.length));
  const fullest = ends.filter(({ dice }) => dice.length === most);
  const open = (key, text, more) => el("button.primary", { "data-key": key, onclick: () => ask("end"), ...more }, text);
  if (fullest.length !== 1) return el("div.ending", {}, open("ending", "End turn…", { disabled: !ends.length }));
  const kept = fullest[0].dice.map((value) => die(value, seat.number));
  const end = choiceButton(fullest[0], "primary", most ? "End turn, keep" : "End turn", kept);
  end.dataset.key = "ending";
  return el("div.ending", {}, end, ends.length > 1 && open("keep", "▾", { "aria-label": "Keep other dice" }));
}
