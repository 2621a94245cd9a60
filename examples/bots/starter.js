// A Cubist bot to start from, for Node.js with no packages. Try it:
//
//     cubist check-bot "cmd:node examples/bots/starter.js"
//     cubist evaluate "cmd:node examples/bots/starter.js" random
//
// Standard output is for answers alone. Log with console.error.

// The kinds of move that it likes, best first. Any other comes last.
const LIKED = ["complete", "museum", "use", "build", "bid", "end"];

let state = 0;

// Math.random cannot be seeded, and games that repeat are easier to debug.
function pick(moves) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return moves[Math.floor((state / 2 ** 32) * moves.length)];
}

function choose({ position, legal, sensible }) {
  for (const kind of LIKED) {
    const liked = sensible.filter((move) => move.split(" ")[0] === kind);
    if (liked.length > 0) return pick(liked);
  }
  return pick(sensible);
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const message = JSON.parse(line);
    if (message.type === "start") {
      state = message.salt;
      console.log(JSON.stringify({ ready: true, format: "cubist-bot/1" }));
    } else if (message.type === "move") {
      console.log(JSON.stringify({ move: choose(message) }));
    }
  });
