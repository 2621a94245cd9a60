// What pointing does, and the talk with the server.

import { $, sentence } from "./dom.js";
import { PACES, choicesAt, choicesWith, hinted, state } from "./state.js";

let redraw, timer, errorTimer;
let queue = Promise.resolve();
let waiting = 0;

export async function start(draw) {
  redraw = draw;
  try {
    state.menu = await request("menu");
    show(await request("table"));
  } catch (error) {
    showError(error);
  }
}

export function pick(pick, value) {
  const again = state.picked?.pick === pick && !pick.startsWith("lifted");
  update({ picked: again ? null : { pick, value }, asking: null, notice: null });
}

export function putDown() {
  update({ picked: liftedDie(), asking: null, notice: null, hint: null });
}

export async function point(target) {
  if (state.table.phase !== "person") return;
  const choices = choicesAt(target);
  if (choices.length === 1) return choose(choices[0]);
  if (choices.length) return ask(target);
  if (choicesWith(target).length) return pick(target, null);
  const value = state.picked?.value;
  if (state.table.task) return;
  if (!value && !target.startsWith("sculpture")) return update({ notice: "Pick a die first." });
  const query = new URLSearchParams(value ? { target, value } : { target });
  const answer = await look(`why?${query}`);
  if (answer) update({ notice: sentence(answer.reason) });
}

export function ask(target) {
  update({ asking: state.asking === target ? null : target, picked: null, notice: null });
}

export const choose = (choice) => act("play", { moves: choice.moves });
export const undo = () => state.table.canUndo && act("undo");
export const goBack = () => act("go-back", {}, { review: null });
export const deal = (options) => act("deal", options, { review: null });
export const playOn = (seats) => act("play-on", { seats }, { review: null });

let wanted = null; // where a dragged slider or a held key has got to
export function seek(index) {
  const sent = wanted !== null;
  wanted = Math.max(0, Math.min(state.table.length, index));
  if (sent) return;
  enqueue(async () => {
    const index = wanted;
    wanted = null;
    show(await post("seek", { index }));
  });
}

export const stepBy = (moves) => seek((wanted ?? state.table.shown) + moves);

export function toggleReview() {
  const leaving = state.table.phase === "review";
  enqueue(async () => {
    show(await post("seek", { index: leaving ? null : state.table.length }), { review: null });
  });
}

export function openFile(file) {
  enqueue(async () => {
    const limit = state.menu.maxUpload;
    if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit.toLocaleString("en")} bytes`);
    const query = new URLSearchParams({ name: file.name });
    show(await request(`open?${query}`, { method: "POST", body: file }), { review: null });
  });
}

export async function askHint() {
  const { phase, version } = state.table;
  if (phase !== "person") return;
  if (hinted().length) return choose(hinted()[0]);
  update({ notice: "Thinking…" });
  const hint = await look("hint");
  if (version !== state.table.version) return;
  state.hint = hint;
  update({ notice: null, asking: null, picked: hintedDie() ?? liftedDie() });
}

export function setPace(pace) {
  localStorage.setItem("pace", pace);
  state.pace = pace;
  state.stalled = false;
  redraw();
  schedule();
}

export const stepAgent = () => act("step");

function show(table, changes = {}) {
  const { hint, table: old } = state;
  const before = old?.shown === table.shown - 1 && old.seats.length === table.seats.length ? old : null;
  // A hint lasts for as long as it is followed.
  const followed = before && table.last.move === hint?.moves[0];
  const rest = followed && hint.moves.length > 1 && { ...hint, moves: hint.moves.slice(1), words: hint.words.slice(1) };
  Object.assign(state, { table, before, hint: rest || null, asking: null, notice: null, stalled: false }, changes);
  state.picked = hintedDie() ?? liftedDie();
  if (table.phase === "review" && !state.review) loadReview();
  redraw();
  state.before = null;
  schedule();
}

async function loadReview() {
  const mine = (state.review = { loading: true });
  const review = await look("review");
  if (state.review === mine) update({ review: review ?? { failed: true } });
}

function schedule() {
  clearTimeout(timer);
  const pause = PACES[state.pace];
  if (state.table.phase !== "agent" || pause === null) return;
  timer = setTimeout(() => {
    if ($("dialog[open]") || waiting) schedule();
    else stepAgent();
  }, pause * (state.table.last?.rolled ? 1.3 : 1));
}

function liftedDie() {
  const [value] = state.table.phase === "person" ? state.table.seats[state.table.front].lifted : [];
  return value ? { pick: "lifted:0", value } : null;
}

function hintedDie() {
  const [choice] = hinted();
  return choice?.pick ? { pick: choice.pick, value: choice.value } : null;
}

function update(changes) {
  Object.assign(state, changes);
  redraw();
}

/** A click that comes while another is on its way was aimed at a table that is about to change. */
function act(path, body = {}, changes = {}) {
  if (waiting && path === "play") return;
  enqueue(async () => show(await post(path, body), changes));
}

function enqueue(task) {
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue
    .then(task)
    .catch((error) => {
      if (error.table) return show(error.table, { review: null, notice: sentence(`${error.message}.`) });
      showError(error);
      if (state.table.phase === "agent") update({ stalled: true });
    })
    .finally(() => {
      waiting -= 1;
      document.body.ariaBusy = String(waiting > 0);
    });
}

const look = (path) => request(path).catch(showError);

function post(path, body) {
  return request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ version: state.table.version, ...body }),
  });
}

async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The table does not answer. Is “cubist play” still running?");
  });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error ?? `The table failed with status ${response.status}.`), { table: reply.table });
}

function showError(error) {
  const banner = $("#error");
  banner.textContent = error.message;
  banner.hidden = false;
  clearTimeout(errorTimer);
  errorTimer = setTimeout(() => (banner.hidden = true), 12000);
  return null;
}
