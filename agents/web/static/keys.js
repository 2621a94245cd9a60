// Playing by keyboard, and keeping the focus in a sensible place as the page is redrawn.

import { askHint, putDown, seek, stepBy, undo } from "./actions.js";
import { showRules } from "./dialogs.js";
import { $, $$ } from "./dom.js";
import { state } from "./state.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const PLACES = ".option, main [role=button]";
const DICE = "button.die";

let typing = false;

const isChoosing = () => state.picked || state.asking || state.warned || state.restarted || state.table.task;

/** Redraw, then focus what is to be chosen next, or else what had the focus before. */
export function keepingFocus(redraw) {
  const old = document.activeElement;
  redraw();
  if (!typing || $("dialog[open]") || (old !== document.body && old.isConnected)) return;
  const same = $$("[data-key]:not(:disabled)").find((node) => node.dataset.key === old.dataset.key);
  if (state.table.phase === "review") return same?.focus();
  // Fixing a die is rarely meant, so Enter never does it unless the hint asks for it.
  const first = [".option.hinted", ".option:not(.fix)", ".hinted[role=button]", ".plan [role=button]", ".artist:has(.bid)"];
  const next = isChoosing()
    ? (first.map((selector) => $(selector)).find(Boolean) ?? same)
    : same?.matches(".buttons button:not([data-key=ending])") && same;
  (next || $(".claim") || $(`${DICE}:not(.idle)`) || $(".artist[role=button]") || $(":is(.buttons, .stepping) .primary"))?.focus();
}

addEventListener("pointerdown", () => (typing = false));

addEventListener("keydown", (event) => {
  typing = true;
  const busy = $("dialog[open], :popover-open") || event.target.matches("select, input");
  if (busy || !state.table || event.ctrlKey || event.metaKey || event.altKey) return;
  // A held key would act again on a table that it has just changed.
  if (event.repeat && /^(Enter| |e|h)$/i.test(event.key) && !event.target.matches("[data-repeats]")) return event.preventDefault();
  const action = state.table.phase === "review" ? reviewKey(event.key) : playKey(event.key, event.target);
  if (!action) return;
  event.preventDefault();
  action();
});

function reviewKey(key) {
  return {
    ArrowLeft: () => stepBy(-1),
    ArrowRight: () => stepBy(1),
    Home: () => seek(0),
    End: () => seek(state.table.length),
    "?": showRules,
  }[key];
}

function playKey(key, focused) {
  if (/^[1-6]$/.test(key)) return () => pickNext(key);
  if (key in STEPS) return () => walk(STEPS[key], focused);
  if ((key === "Enter" || key === " ") && focused.matches("[role=button]")) {
    return () => focused.dispatchEvent(new MouseEvent("click"));
  }
  const end = () => $("[data-key=ending]")?.click();
  return { escape: putDown, e: end, u: undo, h: askHint, "?": showRules }[key.toLowerCase()];
}

function pickNext(value) {
  const offered = $(`.option[data-key="gain ${value}"]`);
  const dice = $$(`${DICE}[data-value="${value}"]`);
  const held = dice.findIndex((die) => die.ariaPressed === "true");
  (offered ?? dice[(held + 1) % dice.length])?.click();
}

function walk(step, focused) {
  const stops = $$(state.asking || state.warned ? ".option" : isChoosing() ? PLACES : `${DICE}, ${PLACES}, #workrooms button, .buttons button:not(:disabled)`);
  const at = stops.indexOf(focused);
  stops.at(at < 0 ? 0 : (at + step) % stops.length)?.focus();
}
