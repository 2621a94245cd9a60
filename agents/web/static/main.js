// Wiring the page together.

import { goBack, openFile, setPace, start, toggleReview } from "./actions.js";
import { drawBoard } from "./board.js";
import { drawControls } from "./controls.js";
import { askNewGame, showRules } from "./dialogs.js";
import { $, el, fill } from "./dom.js";
import { drawHistory } from "./history.js";
import { keepingFocus } from "./keys.js";
import { PACES, state } from "./state.js";

function draw() {
  const { phase, round, options, version, canGoBack } = state.table;
  Object.assign(document.body.dataset, { phase, version });
  $("#round").textContent = [`Round ${round}`, options].filter(Boolean).join(" · ");
  $("#review").textContent = phase === "review" ? "Resume" : "Review";
  $("#go-back").hidden = !canGoBack;
  keepingFocus(() => {
    drawBoard();
    drawControls();
    drawHistory();
  });
}

const on = (selector, event, action) => $(selector).addEventListener(event, action);

fill($("#pace"), Object.keys(PACES).map((name) => el("option", { selected: name === state.pace }, name)));
on("#pace", "change", (event) => setPace(event.target.value));
on("#new-game", "click", askNewGame);
on("#review", "click", toggleReview);
on("#show-rules", "click", showRules);
on("#go-back", "click", goBack);
on("#open", "click", () => $("#file").click());
on("#file-menu", "click", () => $("#file-menu").hidePopover());
on("#error", "click", (event) => (event.target.hidden = true));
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
