// The cards, the museum and the players.

import { choose, point } from "./actions.js";
import { $, $$, el, fill, plural, sentence, set } from "./dom.js";
import { die, drop, model, printedBonus } from "./pieces.js";
import { board, choicesAt, colour, hinted, ignoresHand, isHinted, state } from "./state.js";

const cardChoice = (target) => choicesAt(target).find((choice) => !ignoresHand(choice));

/** A click on a part of a card that has no meaning of its own. */
const onBlank = (action) => ({ target }) => target.closest("[data-spot], [data-column], button") || action();

export function drawBoard() {
  const table = board();
  const front = table.seats[table.front];
  fill($("#sculptures"), table.sculptures.map(sculpture));
  fill($("#artists"), table.artists.map(artist));
  fill($("#museum"), museum(table.museum)).onclick = onBlank(() => point("museum"));
  fill($("#workrooms"), front.rooms.map((room) => workroom(front, room)));
  const score = (seat) => el("span", { "--seat": colour(seat.number) }, el("span.swatch"), seat.score);
  fill($("#scores"), table.seats.map(score));
  $("#seats").dataset.count = table.seats.length;
  fill($("#seats"), table.seats.map(seat));
}

/** On a small screen, bring what is marked into sight. The museum is last, so it has priority. */
export function scrollToPlaces() {
  const parts = hinted().length ? "main > section:not(#controls):has(.hinted)" : ":is(#workrooms, #artists, #museum):has(.lit)";
  for (const part of $$(parts)) part.scrollIntoView({ block: "nearest" });
}

function sculpture(card, slot) {
  if (!card) return el("div.card.sculpture.gone");
  const bonus = card.bonus.map((faces) => printedBonus(faces, null));
  return marketCard(
    "sculpture",
    slot,
    card,
    el("h2", {}, name(card.name), el("span.points", { title: plural(card.points, "point") }, card.points, el("small", {}, " pts"))),
    model(card),
    el("footer", {}, el("span.muted", {}, bonus.length ? "bonus" : "no bonus"), bonus),
  );
}

function artist(card, slot) {
  const { bid, cost } = card;
  const choice = cardChoice(`artist:${slot}`);
  const dice = Array.from({ length: cost }, () => (bid ? die(bid.value, bid.owner) : el("span.die.socket")));
  let note = `${plural(cost, "equal die", "equal dice")}`;
  if (bid) note = bid.ready ? "ready" : "ready next turn";
  if (card.pending) note = "in use";
  return marketCard(
    "artist",
    slot,
    card,
    el("h2", {}, name(card.name)),
    el("p", {}, card.text),
    el("footer", {}, dice, choice ? el("span.go", { is: { bid: choice.pick } }, choice.pick ? "Bid" : "Use") : el("span.muted", {}, note)),
  );
}

function marketCard(kind, slot, card, ...content) {
  const target = `${kind}:${slot}`;
  const choice = cardChoice(target);
  const old = state.before?.[`${kind}s`][slot];
  return el(
    `article.card.${kind}`,
    {
      is: { lit: choice, hinted: choice && isHinted(target), pending: card.pending, dealt: old && old.name !== card.name },
      "data-key": target,
      ...(choice && { role: "button", tabindex: 0, "aria-label": sentence(choice.label) }),
      onclick: () => point(target),
    },
    content,
  );
}

function museum(card) {
  const left = card.unbuilt ? `${card.unbuilt} to go` : "finished";
  return [
    el("h2", {}, name(`Museum: ${card.name}`), el("span.muted", {}, left)),
    drop(model(card, "museum"), null, "museum"),
    el("footer.muted", {}, `Bonus dice only, ${plural(state.table.rulebook.museumPoints, "point")} each`),
  ];
}

function workroom(owner, room) {
  const claims = board().choices.filter(({ target, room: from }) => target.startsWith("sculpture") && from === room.name);
  const first = room.empty && choicesAt(`${room.name}:0,0`)[0];
  const abandon = choicesAt(`abandon:${room.name}`);
  const button = (kind, choice, text) =>
    el(
      `button.small${kind}`,
      {
        is: { hinted: hinted().includes(choice) },
        "data-key": choice.moves[0],
        "aria-label": sentence(choice.label),
        onclick: () => choose(choice),
      },
      text,
    );
  return el(
    "article.card.workroom",
    {
      "--seat": colour(owner.number),
      is: { open: first },
      // An empty workroom has one place, so a click anywhere in it will do.
      onclick: onBlank(() => point(room.empty ? `${room.name}:0,0` : room.name)),
    },
    el(
      "h2",
      {},
      el("span.swatch", { title: owner.name }),
      el("span.name", {}, el("span.wide", {}, "Workroom "), room.name),
      el("span.claims", {}, claims.map((choice) => button(".primary.claim", choice, `Claim ${board().sculptures[choice.target.split(":")[1]].name}`))),
      abandon.map((choice) => button("", choice, "Abandon")),
    ),
    drop(model(room, room.name), owner.number, room.name),
    room.empty && el("footer.muted", {}, "Any die can start a sculpture"),
  );
}

function seat(seat) {
  const { front, last, rulebook } = board();
  const gained = seat.score - (state.before?.seats[seat.number].score ?? seat.score);
  const cards = seat.cards.map((card) => `${card.name} (${card.points})`).join(", ") || "no cards yet";
  const held = (label, dice) => dice.length > 0 && el("span.held", {}, el("span.muted", {}, label), dice);
  const dice = (values) => values.map((value) => die(value, seat.number));
  const stored = (value) => {
    const target = `stored:${seat.number}:${value}`;
    const [choice] = choicesAt(target);
    const lit = choice && { role: "button", tabindex: 0, "aria-label": sentence(choice.label) };
    return set(die(value, seat.number), { ...lit, is: { lit, hinted: isHinted(target) }, "data-key": target, onclick: () => point(target) });
  };
  return el(
    "article.card.seat",
    { "--seat": colour(seat.number), is: { moving: seat.moving, rolling: state.before && last?.rolled && seat.moving } },
    el(
      "h2",
      {},
      el("span.swatch"),
      seat.name,
      el("span.name.muted", { title: seat.label }, seat.label),
      el("span.tally", { title: cards, role: "img", "aria-label": `${seat.cards.length} of ${rulebook.cardsToEnd} cards` },
        Array.from({ length: rulebook.cardsToEnd }, (_, i) => el("i", {}, seat.cards[i]?.points))),
      el("span.score", { is: { gained: gained > 0 }, title: `${plural(seat.score, "point")}; ${plural(seat.museum_dice, "die", "dice")} in the museum` }, seat.score),
    ),
    seat.number !== front && [
      el("div.rooms", { onclick: () => point(`seat:${seat.number}`) }, seat.rooms.map((room) =>
        el("div.room", { "data-name": room.name }, !room.empty && drop(model(room), seat.number, room.name)))),
      el(
        "footer",
        {},
        held("tray", dice([...seat.tray, ...seat.lifted])),
        held("salvage", dice(seat.salvage)),
        held("stored", seat.storeroom.map(stored)),
        held("bonus", seat.bonus.map((faces) => printedBonus(faces, seat.number))),
        el("span.muted.supply", {}, `supply ${seat.supply}`),
      ),
    ],
  );
}

function name(text) {
  return el("span.name", { title: text }, text);
}
