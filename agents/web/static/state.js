// All that the page knows. The game itself, and every rule, stays on the server.

export const PACES = { slow: 1800, normal: 950, fast: 300, instant: 0, paused: null };

const pace = localStorage.getItem("pace");

export const state = {
  menu: null,
  table: null,
  before: null, // the table one move earlier, while that move is being animated
  picked: null, // {pick, value}: the die in hand
  asking: null, // a target with several choices, which the prompt then lists
  notice: null,
  hint: null,
  review: null,
  stalled: false, // an agent failed to move
  pace: Object.hasOwn(PACES, pace) ? pace : "normal",
};

/** The choices at a target that need no die, or need the one in hand. */
export function choicesAt(target) {
  const { table, picked } = state;
  return table.choices.filter(
    (choice) => choice.target === target && (!choice.pick || choice.pick === picked?.pick),
  );
}

export function choicesWith(pick) {
  return state.table.choices.filter((choice) => choice.pick === pick);
}

/** The choices that make the hint's next move. */
export function hinted() {
  const next = state.hint?.moves[0];
  return state.table.choices.filter(({ moves }) => moves.length === 1 && moves[0] === next);
}

export const isHinted = (target) => hinted().some((choice) => choice.target === target);
export const colour = (seat) => state.menu.colours[seat].body;
