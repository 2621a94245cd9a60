// All that the page knows. The game itself, and every rule, stays on the server.

export const PACES = { slow: 1800, normal: 950, fast: 300, instant: 0, paused: null };

export const state = {
  menu: null,
  table: null,
  before: null, // the table one move earlier, while that move is being animated
  picked: null, // {pick, value}: the die in hand
  asking: null, // a target with several choices, which the prompt then lists
  warned: null, // a choice that waits to be confirmed
  notice: null,
  hint: null,
  review: null,
  better: null, // {mistake, steps, step}: the judge's line, drawn on the board in a review
  stalled: false, // an agent failed to move
  restarted: false, // the server was restarted, and has another game on its table
};

/** The server's pace, which all windows share, or else the one last chosen in this browser. */
export function pace() {
  const chosen = state.table.pace ?? localStorage.getItem("pace");
  return Object.hasOwn(PACES, chosen) ? chosen : "normal";
}

/** What is drawn: the table, or a step of the better line. */
export function board() {
  const { table, better } = state;
  return better?.steps ? { ...table, ...better.steps[better.step] } : table;
}

/** The choices at a target that need no die, or need the one in hand. */
export function choicesAt(target) {
  return board().choices.filter(
    (choice) => choice.target === target && (!choice.pick || choice.pick === state.picked?.pick),
  );
}

export function choicesWith(pick) {
  return board().choices.filter((choice) => choice.pick === pick);
}

/** A card's choice that has no use for the die in hand. Whoever holds a die means to place it. */
export const ignoresHand = (choice) => Boolean(state.picked && !choice.pick && /^(artist|sculpture)/.test(choice.target));

/** The choices that make the judge's next move. */
export function hinted() {
  const next = state.hint?.moves[0];
  return board().choices.filter(({ moves }) => state.better || (moves.length === 1 && moves[0] === next));
}

/** Whoever plays on in a game between agents most likely wants the mover's seat. */
export function seatsToPlayOn() {
  const { table: { seats }, menu: { person } } = state;
  const watched = seats.every(({ player }) => player !== person);
  return seats.map(({ player, moving }) => (watched && moving ? person : player));
}

export const isHinted = (target) => hinted().some((choice) => choice.target === target);
export const isPending = () => state.table.artists.some(({ pending }) => pending);
export const colour = (seat) => state.menu.colours[seat].body;
