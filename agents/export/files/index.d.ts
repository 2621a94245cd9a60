// Written by cubist export.

/** The error for any bad input. It names the cause, and nothing has changed. */
export class CubistError extends Error {}

/** A card's id, or the dice of a roll. */
export type Outcome = string | number[];
/** A whole number of 0 or more. By default a fresh one. */
export type Seed = number | bigint;
/** By cell, such as "0,1": a column's dice, the lowest first. */
export type Workroom = Record<string, number[]>;

/** All that is on the table, in the format `cubist-position/1`. */
export interface Position {
  format: string;
  deck: string;
  rules: Record<string, string | number | boolean | number[]>;
  turn: number;
  current: number;
  rolled: boolean;
  over: boolean;
  tray: number[];
  salvage: number[];
  pending: { slot: number; value?: number; room?: "A" | "B"; cell?: string } | null;
  players: { storeroom: number[]; workrooms: { A: Workroom; B: Workroom }; bonus: number[][]; sculptures: string[] }[];
  museum: { card: string; columns: Record<string, { value: number; owners: (number | null)[] }> };
  sculptures: { display: (string | null)[]; deck: string[] };
  artists: { display: { card: string; bid: { player: number; value: number; ready: boolean } | null }[]; deck: string[]; discard: string[] };
}

export interface Deck {
  name: string;
  sculptures: { id: string; name?: string; shape: string[]; points: number; bonus: number[][] }[];
  artists: { id: string; name: string; cost: number; effect: string; value?: number; step?: number }[];
  museums: { id: string; name?: string; players: number; plan: string[]; cornerstone: [number, number] }[];
}

export interface Game {
  readonly players: number;
  /** The seat to move, counted from 0. */
  readonly currentPlayer: number;
  readonly isOver: boolean;
  readonly scores: number[];
  /** The seats that won or drew. It is empty until the game ends. */
  readonly winners: number[];
  /** Such as "build 4 A 0,0". "sensible" leaves out those that waste dice. */
  legalMoves(mask?: "legal" | "sensible"): string[];
  /** Make a move, and give the draws and the roll that follow it. `given` dictates the first of those. */
  play(move: string, given?: Outcome[]): Outcome[];
  position(): Position;
  /** The same position, with other rolls and draws to come. */
  copy(options?: { seed?: Seed }): Game;
}

/** Give a rating, or else a budget and a temperature. By default it plays as it was exported. */
export interface Strength {
  /** For grandmaster: a number within `ratings`. */
  rating?: number;
  /** The positions that its search may look at. */
  budget?: number;
  /** How much it varies its play, from 0 to 100. */
  temperature?: number;
  /** Of its own mistakes. */
  seed?: Seed;
}

export interface Cubist {
  readonly agent: string;
  /** The least and the greatest rating, or null if it takes none. */
  readonly ratings: [number, number] | null;
  readonly deck: Deck;
  /** The seed decides every roll and draw, as it does in Python. */
  newGame(options?: { players?: number; seed?: Seed }): Game;
  fromPosition(position: Position | string, options?: { seed?: Seed }): Game;
  /** The mover's moves, up to the next roll or draw. The game is not changed. */
  bestLine(game: Game, strength?: Strength): string[];
  /** Each seat's chance of winning. An opponent with no value network has none to give. */
  chances(game: Game): number[];
}

/** `source` is where cubist.wasm is, or its bytes. By default it is beside this module. */
export function load(source?: string | URL | BufferSource): Promise<Cubist>;
