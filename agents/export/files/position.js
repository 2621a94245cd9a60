// Written by cubist export. Between a position's JSON and the bytes that the rules work on.
//
// Reading checks that each number is in its range. The rules then work out the rest, and say
// whether the position is sound.

import data from "./data.js";

export class CubistError extends Error {
  name = "CubistError";
}

export function quote(value) {
  const text = typeof value === "string" ? JSON.stringify(value) : Array.isArray(value) ? "a list" : value && typeof value === "object" ? "an object" : String(value);
  return text.length > 60 ? `${text.slice(0, 57)}...` : text;
}

const { deck, layout } = data;
const NONE = -1;
const ARRAYS = { 1: Int8Array, 2: Int16Array, 4: Int32Array, 8: BigInt64Array };
const MOST_TEXT = 1e6;

/** A record's fields, which read and write the bytes. */
function view(buffer, { fields }, start = 0) {
  const record = {};
  for (const [name, [offset, length, kind]] of Object.entries(fields)) {
    const at = start + offset;
    const members = kind.fields ? Array.from({ length: length || 1 }, (_, i) => view(buffer, kind, at + i * kind.size)) : new ARRAYS[kind.size](buffer, at, length || 1);
    Object.defineProperty(record, name, { get: () => (length ? members : members[0]), set: (value) => (members[0] = value) });
  }
  return record;
}

const upTo = (count) => [...Array(count).keys()];
const membersOf = (set) => upTo(64).filter((member) => (BigInt(set) >> BigInt(member)) & 1n);
const cellOf = (square) => `${square % 4},${square >> 2}`;

export function writePosition(bytes) {
  const state = view(bytes.buffer, layout);
  const seats = state.seats.slice(0, state.players);
  const dice = (counts) => [...counts].flatMap((count, value) => Array(count).fill(value));
  const ids = (cards, set) => membersOf(set).map((number) => cards[number].id);
  const bySquare = (numbers, entry) => Object.fromEntries([...numbers].flatMap((each, square) => (each ? [[cellOf(square), entry(each, square)]] : [])));
  const workroom = ({ columns }) => bySquare(columns, (column) => upTo(4).map((level) => (column >> (8 * level)) & 255).filter(Boolean));
  const owners = (height, square) => upTo(height).map((level) => seats.findIndex((seat) => (seat.museum_levels[square] >> level) & 1)).map((seat) => (seat < 0 ? null : seat));
  const lifted = state.lifted && { value: state.lifted, room: "AB"[state.lifted_room], cell: `${(state.lifted_cell % 5) - 1},${Math.floor(state.lifted_cell / 5) - 1}` };
  return {
    format: data.format,
    deck: data.label,
    rules: structuredClone(data.rules),
    turn: Number(state.turn),
    current: state.current,
    rolled: Boolean(state.rolled),
    over: Boolean(state.over),
    tray: dice(state.tray),
    salvage: dice(state.salvage),
    pending: state.pending === NONE ? null : { slot: state.pending, ...lifted },
    players: seats.map((seat) => ({
      storeroom: dice(seat.storeroom),
      workrooms: { A: workroom(seat.rooms[0]), B: workroom(seat.rooms[1]) },
      bonus: [...seat.bonus].filter(Boolean).map(membersOf),
      sculptures: ids(deck.sculptures, seat.won),
    })),
    museum: {
      card: deck.museums[state.museum.card].id,
      columns: bySquare(state.museum.heights, (height, square) => ({ value: state.museum.values[square], owners: owners(height, square) })),
    },
    sculptures: {
      display: [...state.sculptures].map((card) => (card === NONE ? null : deck.sculptures[card].id)),
      deck: ids(deck.sculptures, state.sculpture_pile),
    },
    artists: {
      display: state.artists.map(({ card, bidder, value, ready }) => ({ card: deck.artists[card].id, bid: bidder === NONE ? null : { player: bidder, value, ready: Boolean(ready) } })),
      deck: ids(deck.artists, state.artist_pile),
      discard: ids(deck.artists, state.artist_discard),
    },
  };
}

/** A JSON value, and its place in the position. Words are read in any case, with spaces or not. */
class Node {
  constructor(value, path) {
    Object.assign(this, { value, path });
  }

  require(condition, cause) {
    if (!condition) throw new CubistError(`${this.path}: ${cause}`);
  }

  expect(condition, what) {
    this.require(condition, `expected ${what}, not ${quote(this.value)}`);
    return this.value;
  }

  entries() {
    this.expect(this.value && typeof this.value === "object" && !Array.isArray(this.value), "an object");
    const found = Object.entries(this.value).map(([key, value]) => [key.toLowerCase().replace(/\s/g, ""), value]);
    this.require(new Map(found).size === found.length, "a key appears twice");
    return found.map(([key, value]) => [key, new Node(value, `${this.path}.${/^\w{1,20}$/.test(key) ? key : quote(key)}`)]);
  }

  fields(required, optional = []) {
    const [found, names] = [Object.fromEntries(this.entries()), required.split(" ")];
    for (const name of Object.keys(found)) this.require([...names, ...optional].includes(name), `unknown key ${quote(name)}`);
    for (const name of names) this.require(Object.hasOwn(found, name), `the key "${name}" is missing`);
    return found;
  }

  items(least, most = least) {
    const { length } = this.expect(Array.isArray(this.value), "a list");
    this.require(length >= least && length <= most, `expected ${least === most ? most : `${least} to ${most}`} entries, not ${length}`);
    return Array.from(this.value, (item, index) => new Node(item, `${this.path}[${index}]`));
  }

  number(least, most) {
    return this.expect(Number.isInteger(this.value) && this.value >= least && this.value <= most, `a whole number from ${least} to ${most}`);
  }

  flag() {
    return Number(this.expect(typeof this.value === "boolean", "true or false"));
  }

  word() {
    return this.expect(typeof this.value === "string", "text").trim().toLowerCase();
  }

  card(cards) {
    const number = cards.findIndex(({ id }) => id.toLowerCase() === this.word());
    this.require(number >= 0, `${quote(this.value)} is not such a card in this deck`);
    return number;
  }

  dice(least, most) {
    return this.items(least, most).map((die) => die.number(1, 6));
  }

  setOf(members) {
    this.require(new Set(members).size === members.length, "something is listed twice");
    return members.reduce((set, member) => set | (1n << BigInt(member)), 0n);
  }

  pile(cards, most = 64) {
    return this.setOf(this.items(0, most).map((item) => item.card(cards)));
  }

  place(text, least) {
    const [, x, y] = /^(-1|[0-3])\s*,\s*(-1|[0-3])$/.exec(text)?.map(Number) ?? [];
    this.require(x >= least && y >= least, `a cell is X,Y with each from ${least} to 3, not ${quote(text)}`);
    return [x, y];
  }
}

function parsed(text) {
  new Node(text, "position").require(text.length <= MOST_TEXT, `it is over the limit of ${MOST_TEXT} characters`);
  try {
    return JSON.parse(text.trim()); // which also drops a byte order mark
  } catch (error) {
    throw new CubistError(`position: not valid JSON: ${error.message}`);
  }
}

export function readPosition(position) {
  const root = new Node(typeof position === "string" ? parsed(position) : position, "position");
  const given = root.fields("format deck rules turn current rolled over tray salvage pending players museum sculptures artists");
  given.format.expect(given.format.word() === data.format, quote(data.format));
  given.deck.expect(given.deck.word() === data.label.toLowerCase(), `this export's deck, ${quote(data.label)}`);
  const players = given.players.items(2, 4);
  readRules(given.rules);

  const bytes = new Uint8Array(layout.size);
  const state = view(bytes.buffer, layout);
  state.players = players.length;
  state.turn = BigInt(given.turn.number(0, data.mostTurns));
  state.current = given.current.number(0, players.length - 1);
  [state.rolled, state.over] = [given.rolled.flag(), given.over.flag()];
  for (const place of ["tray", "salvage"]) for (const value of given[place].dice(0, 20)) state[place][value] += 1;
  const won = players.map((node, seat) => readPlayer(node, state.seats[seat]));
  readMuseum(given.museum, state);
  readCards(given, state, won.includes(data.options.sculptures_to_end[0]));
  readPending(given.pending, state);
  return bytes;
}

function readRules(node) {
  const given = node.fields("neighbours mirrors", Object.keys(data.options));
  // A list by seat is filled out with the usual values.
  const spelt = (value, usual) => JSON.stringify(Array.isArray(usual) && Array.isArray(value) ? [...value, ...usual.slice(value.length)] : value);
  for (const [name, [ours, usual]] of Object.entries(data.options)) {
    const value = !given[name] ? usual : typeof given[name].value === "string" ? given[name].word() : given[name].value;
    const isPlain = [value].flat().every((each) => ["string", "number", "boolean"].includes(typeof each));
    node.require(isPlain && spelt(value, usual) === spelt(ours, usual), `this export plays with ${name} ${JSON.stringify(ours)}`);
  }
}

function readPlayer(node, player) {
  const given = node.fields("storeroom workrooms bonus sculptures");
  for (const value of given.storeroom.dice(0, 2)) player.storeroom[value] += 1;
  player.won = given.sculptures.pile(deck.sculptures, data.options.sculptures_to_end[0]);
  player.bonus.set(given.bonus.items(0, 8).map((die) => Number(die.setOf(die.dice(1, 6)))));
  const { a, b } = given.workrooms.fields("a b");
  [a, b].forEach((room, index) => {
    let count = 0;
    for (const [key, column] of room.entries()) {
      const [[x, y], dice] = [room.place(key, 0), column.dice(1, 4)];
      player.rooms[index].columns[4 * y + x] = dice.reduce((sum, value, level) => sum | (value << (8 * level)), 0);
      room.require((count += dice.length) <= 20, "a workroom holds at most 20 dice");
    }
  });
  return membersOf(player.won).length;
}

function readMuseum(node, state) {
  const [given, { museum }] = [node.fields("card columns"), state];
  const { plan, cornerstone } = deck.museums[(museum.card = given.card.card(deck.museums))];
  let hasCornerstone = false;
  for (const [key, column] of given.columns.entries()) {
    const [[x, y], parts] = [given.columns.place(key, 0), column.fields("value owners")];
    const [owners, square, planned] = [parts.owners.items(1, 4), 4 * y + x, Number(plan[y]?.[x]) || 0];
    column.require(owners.length <= planned, `the plan has room for ${planned} dice here`);
    [museum.values[square], museum.heights[square]] = [parts.value.number(1, 6), owners.length];
    owners.forEach((owner, level) => {
      if (owner.value === null && !level && `${[x, y]}` === `${cornerstone}`) hasCornerstone = true;
      else state.seats[owner.number(0, state.players - 1)].museum_levels[square] |= 1 << level;
    });
  }
  given.columns.require(hasCornerstone, `the lowest die at ${cornerstone} is the cornerstone, whose owner is null`);
}

function readCards(given, state, mayBeEmpty) {
  const [sculptures, artists] = [given.sculptures.fields("display deck"), given.artists.fields("display deck discard")];
  state.sculpture_pile = sculptures.deck.pile(deck.sculptures);
  sculptures.display.items(3).forEach((card, slot) => {
    card.require(card.value !== null || mayBeEmpty, "only the slot of the sculpture that ends the game is empty");
    state.sculptures[slot] = card.value === null ? NONE : card.card(deck.sculptures);
  });
  [state.artist_pile, state.artist_discard] = [artists.deck.pile(deck.artists), artists.discard.pile(deck.artists)];
  artists.display.items(4).forEach((item, slot) => {
    const { card, bid } = item.fields("card bid");
    const dice = bid.value !== null && bid.fields("player value ready");
    const held = dice ? { bidder: dice.player.number(0, state.players - 1), value: dice.value.number(1, 6), ready: dice.ready.flag() } : { bidder: NONE };
    Object.assign(state.artists[slot], { card: card.card(deck.artists), ...held });
  });
}

function readPending(node, state) {
  state.pending = NONE;
  if (node.value === null) return;
  const given = node.fields("slot", ["value", "room", "cell"]);
  const artist = state.artists[(state.pending = given.slot.number(0, 3))];
  node.require(artist.bidder === NONE, "a pending artist has no bid on it");
  if (Object.keys(given).length === 1) return;
  const { value, room, cell } = node.fields("slot value room cell");
  node.require(deck.artists[artist.card].effect === "move", "only an artist whose effect is 'move' lifts a die");
  room.expect(["a", "b"].includes(room.word()), '"A" or "B"');
  const [x, y] = cell.place(cell.word(), -1);
  Object.assign(state, { lifted: value.number(1, 6), lifted_room: Number(room.word() === "b"), lifted_cell: 5 * (y + 1) + x + 1 });
}
