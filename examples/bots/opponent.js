// Ask master for a move from Node.js: node examples/bots/opponent.js examples/bots/position.json
const bot = require("node:child_process").spawn("cubist", ["bot", "master"], { stdio: ["pipe", "pipe", "inherit"] });
const answers = require("node:readline").createInterface({ input: bot.stdout })[Symbol.asyncIterator]();
async function moveFor(position) {
  bot.stdin.write(JSON.stringify(position) + "\n");
  const { move, error } = JSON.parse((await answers.next()).value ?? '{"error": "the bot exited"}');
  if (error) throw new Error(error);
  return move;
}
moveFor(require(require("node:path").resolve(process.argv[2]))).then(console.log).finally(() => bot.stdin.end());
