// Requests to the server, one change at a time, and their errors.

import { $ } from "./dom.js";
import { state } from "./state.js";

let queue = Promise.resolve();
let waiting = 0;
let errorTimer;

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
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The table does not answer. Is “cubist play” still running? File can still save this game.");
  });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error ?? `The table failed with status ${response.status}.`), { table: reply.table });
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
  errorTimer = setTimeout(hideError, 12000);
  return null;
}

export function hideError() {
  $("#error").hidden = true;
}
