// Wiring the page together.

import { goBack, openFile, savePosition, saveRecord, setPace, switchTo, toggleReview } from "./actions.js";
import { drawBoard, scrollToPlaces } from "./board.js";
import { drawControls } from "./controls.js";
import { askNewGame, showRules } from "./dialogs.js";
import { $, el, fill } from "./dom.js";
import { drawHistory } from "./history.js";
import { keepingFocus } from "./keys.js";
import { hideError } from "./server.js";
import { PACES, state } from "./state.js";
import { start } from "./table.js";

function draw() {
  const { phase, round, options, version, deckName } = state.table;
  Object.assign(document.body.dataset, { phase, version });
  $("#round").textContent = $("#round").title = `Round ${round} · ${deckName} deck`;
  $("#house-rules").hidden = !options;
  $("#house-rules").textContent = $("#house-rules").title = `House rules: ${options}`;
  $("#review").textContent = phase === "review" ? "Resume" : "Review";
  keepingFocus(() => {
    drawBoard();
    drawControls();
    drawHistory();
  });
  revealPlaces();
}

function drawGames() {
  const { games, game, back } = state.table;
  // After a restart this list is out of date.
  $("#go-back").hidden = !back || state.restarted;
  $("#sitting").hidden = state.restarted;
  $("#go-back").textContent = `Back to game ${back}`;
  const dates = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
  const day = (played) => (Date.parse(played) ? `, ${dates.format(Date.parse(played))}` : "");
  const entry = ({ id, players, state: stage, played }, i) =>
    el("button", { "aria-current": i + 1 === game && "true", onclick: () => switchTo(id) },
      `Game ${i + 1}: ${players}`, el("span.muted", {}, stage, day(played)));
  fill($("#games"), games.map(entry).reverse());
}

let revealed = null;

/** Show where a die can go as it is picked. A review is not scrolled away from its explanation. */
function revealPlaces() {
  const subject = state.picked ?? state.hint ?? (state.table.task || null);
  if (subject && subject !== revealed && state.table.phase === "person") scrollToPlaces();
  revealed = subject;
}

const on = (selector, event, action, options) => $(selector).addEventListener(event, action, options);

// The first click of a double click changes the table, so the second would land on something else.
// Only a button that is made for repeating takes both.
let repeatable;
on("main", "click", (event) => {
  const key = event.target.closest("[data-repeats]")?.dataset.key;
  if (event.detail > 1 && !(key && key === repeatable)) event.stopPropagation();
  else repeatable = key;
}, { capture: true });

fill($("#pace"), Object.keys(PACES).map((name) => el("option", {}, name)));
on("#pace", "change", (event) => setPace(event.target.value));
on("#new-game", "click", askNewGame);
on("#review", "click", toggleReview);
on("#show-rules", "click", showRules);
on("#house-rules", "click", showRules);
on("#go-back", "click", goBack);
on("#save-record", "click", saveRecord);
on("#save-position", "click", savePosition);
on("#open", "click", () => $("#file").click());
on("#file-menu", "beforetoggle", drawGames);
on("#file-menu", "click", () => $("#file-menu").hidePopover());
on("#error", "click", hideError);
on("#file", "change", ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = "";
});
on("body", "dragover", (event) => event.preventDefault());
on("body", "drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) openFile(event.dataTransfer.files[0]);
});

start(draw);
