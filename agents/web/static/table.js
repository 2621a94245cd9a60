// Keeping the page in step with the server's table: our changes, other windows', and the agents'.

import { $, sentence } from "./dom.js";
import { endSilence, enqueue, hideError, isBusy, post, query, request, showError, wasSilent } from "./server.js";
import { PACES, hinted, pace, state } from "./state.js";

const POLL = 800;
const THINKING = 300; // ms between looks for a slow bot's move

let redraw, timer;

export function start(draw) {
  redraw = draw;
  enqueue(async () => {
    state.menu = await request("menu");
    show(await request("table"));
    watch();
  });
}

export function update(changes) {
  Object.assign(state, changes);
  redraw();
}

/** Send a change, and show the table that comes back. `leaves` means that it asks for another game. */
export function change(send, { leaves = false, quiet = false } = {}) {
  enqueue(async () => {
    try {
      const table = await send();
      if (!quiet) hideError();
      await receive(table, leaves);
    } catch (error) {
      if (error.table) return receive(error.table, false, quiet ? {} : { notice: sentence(`${error.message}.`) });
      if (state.table.phase === "agent" && !leaves) update({ stalled: true });
      throw error;
    }
  });
}

/** The die to hold without being asked: the judge's, or the one that was lifted. */
export function dieInHand() {
  const { phase, seats, front } = state.table;
  const [choice] = hinted();
  if (choice?.pick) return { pick: choice.pick, value: choice.value };
  const [value] = phase === "person" ? seats[front].lifted : [];
  return value ? { pick: "lifted:0", value } : null;
}

async function receive(table, leaves, changes = {}) {
  const old = state.table;
  const missed = wasSilent();
  endSilence();
  if (table.sitting !== old.sitting) {
    const follows = leaves || !old.length || (old.saved && table.id === old.id);
    if (!follows) return update({ restarted: true, picked: null, asking: null, warned: null });
    state.menu = await request("menu");
    return show(table);
  }
  if (missed && state.review?.failed) state.review = null;
  if (table.version === old.version && !missed) {
    const again = table.pace !== old.pace;
    old.pace = table.pace;
    update(again ? { stalled: false } : {});
    return schedule();
  }
  if (table.game !== old.game && !leaves) {
    changes.notice = `Another window changed to game ${table.game}. Game ${old.game} is kept under File.`;
  }
  show(table, changes);
}

function show(table, changes = {}) {
  const { hint, table: old } = state;
  const before = old?.sitting === table.sitting && old.id === table.id && old.shown === table.shown - 1 ? old : null;
  // A hint lasts for as long as it is followed.
  const followed = before && table.last.move === hint?.moves[0];
  const rest = followed && hint.moves.length > 1 && { ...hint, moves: hint.moves.slice(1), words: hint.words.slice(1) };
  const cleared = { asking: null, warned: null, notice: null, better: null, stalled: false, restarted: false };
  Object.assign(state, { table, before, hint: rest || null }, cleared, changes);
  if (state.review?.key !== table.key || (state.review.failed && table.phase !== "review")) state.review = null;
  if (table.alert && (table.alert !== old?.alert || !table.saved && before)) showError(new Error(table.alert));
  state.picked = dieInHand();
  if (table.phase === "review") state.review ? loadBetter() : loadReview();
  redraw();
  state.before = null;
  schedule();
}

async function loadReview() {
  const { key } = state.table;
  const mine = (state.review = { key });
  const review = await request("review").catch(showError);
  if (state.review !== mine) return;
  update({ review: review?.key === key ? review : { key, failed: true } });
  loadBetter();
}

/** Where a listed mistake was made, draw the better line. */
async function loadBetter() {
  const { phase, shown, key } = state.table;
  const mistake = phase === "review" && state.review.costliest?.find(({ index }) => index === shown);
  if (!mistake) return;
  const mine = (state.better = { mistake, step: 0 });
  mistake.line ??= await request(`line?${query({ index: shown, move: mistake.moves })}`).catch(showError);
  if (state.better !== mine || mistake.line?.key !== key) return;
  mine.steps = mistake.line.steps;
  update({ picked: dieInHand() });
}

function schedule() {
  clearTimeout(timer);
  const { thinking } = state.table;
  const pause = thinking ? THINKING : PACES[pace()];
  if (state.table.phase !== "agent" || pause === null) return;
  timer = setTimeout(() => {
    if (state.restarted) return;
    if ($("dialog[open]") || isBusy()) schedule();
    else change(() => post("step", { paced: !thinking }), { quiet: true });
  }, pause * (state.table.last?.rolled ? 1.3 : 1));
}

/** Follow whatever other windows do, and catch up after a request that got no answer. */
async function watch(answered = true) {
  const shown = state.table;
  const now = await request("version").catch((error) => (answered ? showError(error) : null));
  // An answer that our own move overtook is out of date. Acting on it would swallow the next click.
  const behind = now && shown === state.table && (wasSilent() || (!state.restarted && (now.version !== state.table.version || now.pace !== state.table.pace)));
  if (behind && !isBusy()) change(() => request("table"), { quiet: true });
  setTimeout(watch, POLL, Boolean(now));
}
