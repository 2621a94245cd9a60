// Keeping the page in step with the server's table: our changes, other windows', and the agents'.

import { $, sentence } from "./dom.js";
import { enqueue, hideError, isBusy, post, query, request, showError } from "./server.js";
import { PACES, hinted, pace, state } from "./state.js";

const POLL = 800;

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
      await receive(await send(), leaves);
      if (!quiet) hideError();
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
  if (table.sitting !== old.sitting) {
    // A restarted server knows nothing of the game on screen, so it is given a copy.
    const seat = old.seats.map(({ player }) => player);
    const kept = old.length > 0 && (await request(`keep?${query({ seat })}`, { method: "POST", body: old.record }));
    if (kept && !leaves) return update({ restarted: kept.number, picked: null, asking: null, warned: null });
    state.menu = await request("menu");
    return show(await request("table"));
  }
  if (table.version === old.version) {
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
  const before = old?.sitting === table.sitting && old.game === table.game && old.shown === table.shown - 1 ? old : null;
  // A hint lasts for as long as it is followed.
  const followed = before && table.last.move === hint?.moves[0];
  const rest = followed && hint.moves.length > 1 && { ...hint, moves: hint.moves.slice(1), words: hint.words.slice(1) };
  const cleared = { asking: null, warned: null, notice: null, better: null, stalled: false, restarted: null };
  Object.assign(state, { table, before, hint: rest || null }, cleared, changes);
  if (state.review?.key !== table.key || (state.review.failed && table.phase !== "review")) state.review = null;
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
  const pause = PACES[pace()];
  if (state.table.phase !== "agent" || pause === null) return;
  timer = setTimeout(() => {
    if (state.restarted) return;
    if ($("dialog[open]") || isBusy()) schedule();
    else change(() => post("step", { paced: true }), { quiet: true });
  }, pause * (state.table.last?.rolled ? 1.3 : 1));
}

/** Follow whatever other windows do. */
async function watch(answered = true) {
  const now = await request("version").catch((error) => answered && showError(error));
  if (now && !answered) hideError();
  const differs = now && (now.version !== state.table.version || now.pace !== state.table.pace);
  if (differs && !isBusy() && !state.restarted) change(() => request("table"), { quiet: true });
  setTimeout(watch, POLL, Boolean(now));
}
