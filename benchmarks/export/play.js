// Seeded games of an export against itself, in Node, a page or a worker, as __init__.py plays them.

export async function play(folder, games, rating) {
  const began = performance.now();
  const cubist = await (await import(`${folder}/index.js`)).load();
  const found = { games: [], positions: [], thinking: 0, lines: 0 };
  for (let seed = 0; seed < games; seed++) {
    const game = cubist.newGame({ players: 2 + (seed % 3), seed });
    const words = [];
    for (let number = 0; !game.isOver && number < 300; number++) {
      const asked = performance.now();
      const line = cubist.bestLine(game, { seed: number, rating });
      found.firstMove ??= performance.now() - began;
      found.thinking += performance.now() - asked;
      found.lines += 1;
      for (const move of line) words.push(move, ...game.play(move).map((each) => [each].flat().join(" ")));
    }
    found.games.push([...words, game.scores.join(" ")].join("; "));
    found.positions.push(game.position());
  }
  return found;
}
