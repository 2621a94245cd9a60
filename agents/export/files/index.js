// Written by cubist export. The game of Cubist, and an opponent to play it against.

import data from "./data.js";
import { CubistError, quote, readPosition, writePosition } from "./position.js";

export { CubistError };

const STATE_SIZE = data.layout.size;
const SLOT = 256; // bytes for each text that a call is given
const MOST_GIVEN = 8;

export async function load(source = new URL("./cubist.wasm", import.meta.url)) {
  const { instance } = await WebAssembly.instantiate(await bytesOf(source));
  return opponentOf(instance.exports);
}

async function bytesOf(source) {
  if (typeof source !== "string" && !(source instanceof URL)) return source;
  if (String(source).startsWith("file:")) {
    const files = "node:fs/promises"; // by name, so that a bundler leaves it alone
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ files)).readFile(new URL(source));
  }
  const response = await fetch(source);
  if (!response.ok) throw new CubistError(`${source}: the server answered ${response.status}`);
  return response.arrayBuffer();
}

function checked(options, known) {
  if (options === null || typeof options !== "object") throw new CubistError(`the options must be an object, not ${quote(options)}`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) throw new CubistError(`there is no option ${quote(unknown)}; there are ${known.join(", ")}`);
  return options;
}

/** The library takes -1 for an option that is not given, and checks each range itself. */
function amount(name, value, isWhole = true) {
  if (value === undefined) return -1;
  if (typeof value === "number" && value >= 0 && (!isWhole || Number.isInteger(value))) return Math.min(value, 1e9);
  throw new CubistError(`${name} must be a ${isWhole ? "whole " : ""}number of 0 or more, not ${quote(value)}`);
}

function seedOf(seed = Math.floor(Math.random() * 2 ** 53)) {
  if ((typeof seed === "bigint" || Number.isSafeInteger(seed)) && seed >= 0) return BigInt.asUintN(63, BigInt(seed));
  throw new CubistError(`seed must be a whole number of 0 or more, not ${quote(seed)}`);
}

function opponentOf(library) {
  const { buffer } = library.memory; // it never grows
  const bytes = new Uint8Array(buffer);
  const [opponent, shared, spare] = [library.cubist_load(), library.shared_game(), library.shared_spare()];
  const states = new WeakMap(); // so that no caller can reach a game's bytes

  const textAt = (start) => new TextDecoder().decode(bytes.subarray(start, bytes.indexOf(0, start)));
  const listed = (Kind, count) => [...new Kind(buffer, spare, count)];
  const lent = (state) => (bytes.set(state, shared), shared);
  const taken = () => bytes.slice(shared, shared + STATE_SIZE);

  function sure(result) {
    if (result < 0) throw new CubistError(textAt(library.cubist_error()));
    return result;
  }

  function stateOf(game) {
    if (!states.has(game)) throw new CubistError(`expected a game of this opponent's, not ${quote(game)}`);
    return states.get(game);
  }

  function putText(text, slot) {
    const start = spare + SLOT * (slot + 1);
    const place = bytes.subarray(start, start + SLOT).fill(0);
    new TextEncoder().encodeInto(text.slice(0, SLOT).replaceAll("\0", "?"), place.subarray(0, SLOT - 1));
    return start;
  }

  function gameOf(state) {
    const game = new Game();
    states.set(game, state);
    return game;
  }

  class Game {
    get players() {
      return this.scores.length;
    }

    get currentPlayer() {
      return library.cubist_current_player(lent(stateOf(this)));
    }

    get isOver() {
      return library.cubist_is_over(lent(stateOf(this))) === 1;
    }

    get scores() {
      return listed(Int32Array, library.cubist_scores(lent(stateOf(this)), spare));
    }

    get winners() {
      return listed(Float64Array, library.cubist_shares(lent(stateOf(this)), spare)).flatMap((share, seat) => (share ? [seat] : []));
    }

    legalMoves(mask = "legal") {
      if (mask !== "legal" && mask !== "sensible") throw new CubistError(`mask must be "legal" or "sensible", not ${quote(mask)}`);
      return listed(Uint32Array, library.cubist_legal_moves(lent(stateOf(this)), mask === "sensible", spare)).map(textAt);
    }

    play(move, given = []) {
      if (typeof move !== "string") throw new CubistError(`a move is text, such as "end 3", not ${quote(move)}`);
      if (!Array.isArray(given) || given.length > MOST_GIVEN) throw new CubistError(`given must be a short list of rolls and cards, not ${quote(given)}`);
      const isRoll = (each) => Array.isArray(each) && each.every(Number.isInteger);
      const texts = Array.from(given, (each) => (isRoll(each) ? each.join(" ") : typeof each === "string" ? each : quote(each)));
      new Uint32Array(buffer, spare, MOST_GIVEN).set(texts.map((text, slot) => putText(text, slot + 1)));
      const count = sure(library.cubist_play(lent(stateOf(this)), putText(move, 0), spare, texts.length));
      states.set(this, taken());
      // A card's id lies among the constants, and a roll in the game itself.
      const outcome = (start) => (start > shared && start < spare ? textAt(start).split(" ").map(Number) : textAt(start));
      return Array.from({ length: count }, (_, index) => outcome(library.cubist_outcome(shared, index)));
    }

    position() {
      return writePosition(stateOf(this));
    }

    copy(options = {}) {
      const seed = seedOf(checked(options, ["seed"]).seed);
      sure(library.shared_reseed(lent(stateOf(this)), seed));
      return gameOf(taken());
    }
  }

  return {
    agent: data.agent,
    ratings: structuredClone(data.ratings),
    deck: structuredClone(data.deck),

    newGame(options = {}) {
      const { players = 2, seed } = checked(options, ["players", "seed"]);
      sure(library.shared_deal(shared, amount("players", players), seedOf(seed)));
      return gameOf(taken());
    },

    fromPosition(position, options = {}) {
      const seed = seedOf(checked(options, ["seed"]).seed);
      sure(library.shared_settle(lent(readPosition(position)), seed));
      const game = gameOf(taken());
      if (Math.max(...game.scores) > data.mostPoints) throw new CubistError(`position: a player has at most ${data.mostPoints} points`);
      return game;
    },

    bestLine(game, options = {}) {
      const { rating, budget, temperature, seed } = checked(options, ["rating", "budget", "temperature", "seed"]);
      const strength = [amount("rating", rating), amount("budget", budget), amount("temperature", temperature, false), seedOf(seed)];
      return listed(Uint32Array, sure(library.cubist_best_line(opponent, lent(stateOf(game)), ...strength, spare))).map(textAt);
    },

    chances(game) {
      return listed(Float64Array, sure(library.cubist_chances(opponent, lent(stateOf(game)), spare)));
    },
  };
}
