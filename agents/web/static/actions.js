// What pointing does.

import { el, sentence } from "./dom.js";
import { hideError, isBusy, post, query, request, showError } from "./server.js";
import { board, choicesAt, choicesWith, hinted, ignoresHand, isPending, seatsToPlayOn, state } from "./state.js";
import { change, dieInHand, update } from "./table.js";

const DOUBLE_PRESS = 500; // ms
const CALM = { asking: null, warned: null, notice: null };

export function pick(pick, value) {
  if (isPending() && !choicesWith(pick).length) return explain(pick);
  const again = state.picked?.pick === pick && !pick.startsWith("lifted");
  update({ ...CALM, picked: again ? null : { pick, value } });
}

export function putDown() {
  state.hint = null;
  update({ ...CALM, picked: dieInHand() });
}

export function point(target) {
  if (!mayMove()) return;
  const choices = choicesAt(target);
  if (choices.length === 1 && ignoresHand(choices[0])) {
    const why = target.startsWith("artist") ? "You cannot bid on your own artist." : "A die cannot go on a card.";
    return choose({ ...choices[0], warning: `${why} ${choices[0].warning}`.trim() });
  }
  if (choices.length === 1) return choose(choices[0]);
  if (choices.length) return ask(target);
  if (choicesWith(target).length) return pick(target, null);
  explain(target);
}

export function ask(target) {
  update({ ...CALM, asking: state.asking === target ? null : target, picked: null });
}

let ended = -Infinity;

export function choose(choice, sure = false) {
  // A click that comes while another is on its way was aimed at a table that is about to change.
  if (!mayMove() || isBusy()) return;
  if (choice.warning && !sure) return update({ ...CALM, warned: choice });
  if (choice.target === "end") {
    if (Date.now() - ended < DOUBLE_PRESS) return;
    ended = Date.now();
  }
  act("play", { moves: choice.moves });
}

const act = (path, body, options) => change(() => post(path, body), options);
const leave = (path, body) => act(path, body, { leaves: true });

export const cancel = () => update(CALM);
export const undo = () => state.table.canUndo && act("undo");
export const stepAgent = () => act("step");
export const goBack = () => leave("go-back");
export const switchTo = (id) => leave("switch", { id });
export const deal = (options) => leave("deal", options);
const movesOnShow = () => state.better?.mistake.moves.slice(0, state.better.step) ?? [];
export const playOn = (seats, moves = movesOnShow()) => leave("play-on", { seats, moves });
export const playBetter = () => playOn(seatsToPlayOn(), state.better.mistake.moves);
export const joinServer = () => change(() => request("table"), { leaves: true });

const upload = (name, body) => request(`open?${query({ name })}`, { method: "POST", body });

/** After a restart, put the game on screen back on the table. The page has a copy, if the server has none. */
export function restore() {
  const { id, saved, record } = state.table;
  const copy = () => upload("from before the restart", record);
  change(() => (saved ? post("switch", { id }).catch(copy) : copy()), { leaves: true });
}

let wanted = null; // where a drag or the arrows have got to, until the server has shown it
let queued = false;

export function seek(index) {
  wanted = Math.max(0, Math.min(state.table.length, index));
  if (queued) return;
  queued = true;
  change(() => {
    queued = false;
    return post("seek", { index: wanted }).finally(() => queued || (wanted = null));
  });
}

export const stepBy = (moves) => seek((wanted ?? state.table.shown) + moves);

export function toggleReview() {
  const leaving = state.table.phase === "review";
  change(() => post("seek", { index: leaving ? null : state.table.length }));
}

export function openFile(file) {
  hideError();
  const limit = state.menu.maxUpload;
  if (file.size > limit) return showError(new Error(`${file.name} is over the limit of ${limit.toLocaleString("en")} bytes`));
  change(() => upload(file.name, file), { leaves: true });
}

export const saveRecord = () => save(state.table.record, "cubist-game.jsonl");
export const savePosition = () => save(`${JSON.stringify(board().position, null, 1)}\n`, "cubist-position.json");

function save(text, download) {
  el("a", { download, href: URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })) }).click();
}

export async function askHint() {
  if (!mayMove()) return;
  const [choice] = hinted();
  if (choice) return choose(choice, state.warned === choice);
  update({ notice: "Thinking…" });
  state.hint = await look("hint");
  if (state.hint) update({ ...CALM, picked: dieInHand() });
  else if (state.notice === "Thinking…") cancel();
}

/** The review keeps each answer, by the position that it is about. */
export async function rollOut() {
  const { review, table: { shown } } = state;
  (review.rollouts ??= {})[shown] = [];
  update({});
  const answer = await request(`rollout?${query({ index: shown })}`).catch(showError);
  review.rollouts[shown] = answer?.key === review.key ? answer.lines : undefined;
  update({});
}

export function setPace(pace) {
  localStorage.setItem("pace", pace);
  act("pace", { pace });
}

function mayMove() {
  const { phase, status } = state.table;
  if (phase === "person") return !state.restarted;
  const notice = { agent: `${status}: it is not your turn.`, review: "This is a review. Choose Play on to move from here.", over: "The game is over." }[phase];
  update({ notice });
  return false;
}

async function explain(target) {
  const { picked } = state;
  const answer = await look(`why?${query({ target, value: picked?.value, pick: picked?.pick })}`);
  if (answer && picked === state.picked) update({ warned: null, notice: sentence(`${answer.reason}.`) });
}

/** An answer about the game on screen, or null if that is no longer the server's. */
async function look(path) {
  const answer = await request(path).catch(showError);
  return answer?.version === state.table.version ? answer : null;
}
