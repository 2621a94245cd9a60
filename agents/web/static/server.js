// Requests to the server, one change at a time, and their errors.

import { $ } from "./dom.js";
import { state } from "./state.js";

let queue = Promise.resolve();
let waiting = 0;
let errorTimer;
let silent = false; // a request got no answer, and the page has not caught up since

const SILENCE = "The table does not answer. Is “cubist play” still running?";

export const isBusy = () => waiting > 0;

export function enqueue(task) {
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue
    .then(task)
    .catch(showError)
    .finally(() => {
      waiting -= 1;
      document.body.ariaBusy = String(waiting > 0);
    });
}

export function post(path, body) {
  return request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ version: state.table.version, ...body }),
  });
}

export async function request(path, options) {
  const unanswered = () => {
    silent = true;
    throw new Error(SILENCE);
  };
  const response = await fetch(`api/${path}`, options).catch(unanswered);
  if (response.ok) return response.json().catch(unanswered);
  const reply = await response.json().catch(() => ({}));
  throw Object.assign(new Error(reply.error ?? `The table failed with status ${response.status}.`), { table: reply.table });
}

export const wasSilent = () => silent;

export function endSilence() {
  silent = false;
  if ($("#error").textContent === SILENCE) hideError();
}

/** A query string. A list becomes a repeated name, and what is missing is left out. */
export function query(fields) {
  const pairs = Object.entries(fields).flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs);
}

export function showError(error) {
  const banner = $("#error");
  banner.textContent = error.message;
  banner.hidden = false;
  clearTimeout(errorTimer);
  if (error.message !== SILENCE) errorTimer = setTimeout(hideError, 12000);
  return null;
}

export function hideError() {
  $("#error").hidden = true;
}
