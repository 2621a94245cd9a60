// The front seat's dice, the prompt, and the buttons of a turn.

import { ask, askHint, cancel, choose, joinServer, point, restore, stepAgent, toggleReview, undo } from "./actions.js";
import { askNewGame } from "./dialogs.js";
import { $, el, fill, odds, plural, sentence, set } from "./dom.js";
import { bonusDie, die, pickableDie } from "./pieces.js";
import { betterPrompt, drawLineButtons, drawReviewButtons } from "./review.js";
import { board, choicesAt, choicesWith, colour, hinted, isPending, pace, state } from "./state.js";

const PLACES = { A: "in A", B: "in B", museum: "in the museum", artist: "on an artist" };

const all = (words) => new Intl.ListFormat("en-GB").format(words);
const either = (words) => new Intl.ListFormat("en-GB", { type: "disjunction" }).format(words);
const button = (key, text, onclick, more = {}) => el("button", { "data-key": key, onclick, ...more }, text);

export function drawControls() {
  const { seats, front, phase, ending, news } = board();
  const seat = seats[front];
  const text = prompt(seat);
  const said = ending ? [...ending.causes, ...ending.scores, ...suggestion(state.table)] : news;
  const notice = state.notice || state.warned || state.restarted;
  const controls = $("#controls");
  controls.style.setProperty("--seat", colour(seat.number));
  fill(
    $(".talk"),
    !ending && lines("news", said),
    el("p", { id: "prompt", is: { notice, tip: state.hint || state.better?.steps } }, text),
    ending && lines("result", said),
    el("div.options", {}, options(seat)),
  );
  $(".corner").textContent = `supply ${seat.supply}`;
  if (phase === "review") drawLineButtons($(".stepping"));
  else drawNextMove($(".stepping"));
  $(".hand").replaceWith(hand(seat));
  if (phase === "review") drawReviewButtons($(".buttons"));
  else fill($(".buttons"), buttons(seat));
  document.documentElement.style.setProperty("--controls", `${controls.offsetHeight}px`);
  const spoken = [$("#prompt").innerText, ...said].join(" ");
  if ($("#spoken").textContent !== spoken) $("#spoken").textContent = spoken;
}

const suggestion = ({ nextRating }) => (nextRating ? [`Next, try a rating of ${nextRating}. New game has it set.`] : []);

function lines(id, texts) {
  return texts.length > 0 && el("div", { id }, texts.map((text) => el("p", {}, text)));
}

function prompt(seat) {
  const { table, picked, asking, warned, notice, hint } = state;
  const { phase, last, seats } = table;
  const told = last && `${seats[last.seat].name}: ${last.words}.`;
  if (state.restarted) return "The table was restarted with another game.";
  if (warned) return warned.warning;
  if (notice) return notice;
  if (table.ending) return `${table.status}.`;
  if (state.better?.steps) return betterPrompt();
  if (phase === "review") return `${told ?? "The start."} ${!last || last.kind === "end" ? `${table.status}.` : ""}`;
  if (phase === "agent") return last && seats[last.seat].moving && !table.news.some((news) => news.endsWith(told)) ? told : `${table.status}…`;
  if (asking) return asking === "end" ? "Which dice do you keep?" : "Which one?";
  if (hint) return hintPrompt(hint);
  const ways = picked ? choicesWith(picked.pick) : [];
  if (table.task && (isPending() || !picked)) return `${table.task} ${keeping(ways)}`;
  if (picked) {
    const places = new Set(ways.map(placeOf).filter(Boolean));
    if (!places.size) return `This ${picked.value} has nowhere to go now.`;
    return `The ${picked.value} can go ${either(places)}. ${keeping(ways) || "Choose a lit place."}`;
  }
  const people = seats.filter(({ player }) => player === state.menu.person).length;
  return `${people > 1 ? `${seat.name}'s turn.` : "Your turn."} ${advice(table)}`;
}

const placeOf = ({ target }) => PLACES[target.split(":")[0]];

/** A phone has room for the next move only. The rest comes as the hint is followed. */
function hintPrompt({ words: [first, ...rest], chance }) {
  return [
    `Hint from ${state.menu.judge} (chance to win ${odds(chance)}): ${first}`,
    el("span.wide", {}, rest.map((words) => `; then ${words}`)),
    rest.length > 0 && el("span.brief", {}, `; then ${plural(rest.length, "more move")}`),
    ".",
  ];
}

/** Where the rules take another die in place of the bonus die in hand, and where they do not. */
function keeping(ways) {
  const uses = ways.filter(({ moves }) => !moves.at(-1).startsWith("fix"));
  const [kept, spent] = [uses.filter(({ note }) => note), uses.filter(({ note }) => !note)];
  if (!kept.length || !spent.length) return kept[0]?.note ?? "";
  const isArtist = ({ target }) => target.startsWith("artist");
  const byName = kept.some(isArtist) && spent.some(isArtist);
  const place = (way) => (byName && isArtist(way) ? `on ${state.table.artists[way.target.split(":")[1]].name}` : placeOf(way));
  const where = (some) => all(new Set(some.map(place)));
  return `It is spent ${where(spent)}. ${sentence(where(kept))}, another ${state.picked.value} of yours is used instead.`;
}

function advice({ choices, artists }) {
  if (choices.some(({ target }) => target.startsWith("sculpture"))) return "You can claim a card!";
  const ready = choices.filter(({ target, pick }) => target.startsWith("artist") && !pick);
  const names = either(new Set(ready.map(({ target }) => artists[target.split(":")[1]].name)));
  if (choices.some((choice) => choice.pick && placeOf(choice))) return `Pick a die to see where it can go${names && `, or use ${names}`}.`;
  return names ? `No die can be placed, but you can use ${names}.` : "No die can be placed: end the turn when you are ready.";
}

function options(seat) {
  const option = (key, text, onclick) => button(key, text, onclick, { is: { option: true } });
  const { warned, restarted } = state;
  if (restarted) return [option("restore", "Go on with this game", restore), option("join", "Show the other game", joinServer)];
  if (warned) return [option("cancel", "Cancel", cancel), option("confirm", `${sentence(warned.label)} anyway`, () => choose(warned, true))];
  if (state.better?.steps) return [];
  const fullest = choicesAt(state.asking ?? "prompt").sort((a, b) => b.dice.length - a.dice.length);
  const face = (choice) => {
    if (choice.dice.length) return choice.dice.map((value) => die(value, seat.number));
    return choice.target === "end" ? "None" : sentence(choice.label);
  };
  return fullest.map((choice) => choiceButton(choice, choice.moves.at(-1).startsWith("fix") ? "option.fix" : "option", face(choice)));
}

/** Next move has a place of its own, where no button appears when a person's turn comes. */
function drawNextMove(row) {
  const waits = state.table.phase === "agent" && !state.restarted && (state.stalled || pace() === "paused");
  if (!waits) return fill(row);
  if (!$("[data-key=step]", row)) fill(row, button("step", "", stepAgent, { is: { primary: true }, "data-repeats": true }));
  $("button", row).textContent = state.stalled ? "Try again" : "Next move";
}

function choiceButton(choice, kind, ...content) {
  const attributes = {
    is: { hinted: hinted().includes(choice) },
    "data-key": choice.moves.at(-1),
    "aria-label": sentence(choice.label),
    onclick: () => choose(choice),
  };
  return el(`button.${kind}`, attributes, content);
}

function hand(seat) {
  const { phase, last } = state.table;
  const show = (id, value) => {
    if (phase === "person") return pickableDie(id, value, seat.number);
    return set(die(value, seat.number), { is: { hinted: state.picked?.pick === id } });
  };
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
  const undoing = button("undo", "Undo", undo, { disabled: !canUndo, "data-repeats": true, title: "Back as far as the last roll or draw (U)" });
  if (phase === "agent") return [];
  if (phase === "over") {
    const again = button("again", "New game", askNewGame, { is: { primary: true } });
    return [canUndo && undoing, button("look-back", "Review the game", toggleReview), again];
  }
  return [undoing, button("hint", hinted().length ? "Play hint" : "Hint", askHint, { title: `Ask ${state.menu.judge} (H)` }), ending(seat)];
}

/** One press ends the turn with all that can be kept, unless there is a choice of dice to make. */
function ending(seat) {
  const ends = choicesAt("end");
  const most = Math.max(...ends.map(({ dice }) => dice.length));
  const fullest = ends.filter(({ dice }) => dice.length === most);
  const open = (key, text, more) => el("button.primary", { "data-key": key, onclick: () => ask("end"), ...more }, text);
  if (!ends.length) return el("div.ending", {}, open("ending", "End turn", { is: { idle: true }, onclick: () => point("end") }));
  if (fullest.length > 1) return el("div.ending", {}, open("ending", "End turn…"));
  const kept = fullest[0].dice.map((value) => die(value, seat.number));
  const end = choiceButton(fullest[0], "primary", el("span", {}, "End turn", most > 0 && el("span.wide", {}, ", keep")), kept);
  end.dataset.key = "ending";
  return el("div.ending", {}, end, ends.length > 1 && open("keep", "▾", { "aria-label": "Keep other dice" }));
}
