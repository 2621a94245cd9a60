// Dice and sculptures, as things to look at and to point at.

import { pick, point } from "./actions.js";
import { $, $$, art, el, sentence, set, svgEl } from "./dom.js";
import { choicesAt, choicesWith, isHinted, state } from "./state.js";

export function die(value, owner) {
  return el("span.die", { role: "img", "aria-label": value }, art(state.menu.dice[owner ?? "neutral"][value]));
}

export function pickableDie(id, value, owner) {
  return el(
    "button.die",
    {
      is: { idle: !choicesWith(id).length },
      "data-key": id,
      "data-value": value,
      "aria-label": `${id.split(":")[0]} die ${value}`,
      "aria-pressed": String(state.picked?.pick === id),
      onclick: () => pick(id, value),
    },
    art(state.menu.dice[owner][value]),
  );
}

/** One bonus die: the faces that it may show, joined on a strip. */
export function bonusDie(faces, owner, face = (value) => die(value, owner)) {
  const title = `One bonus die: ${faces.join(" or ")}`;
  return el("span.bonus", { title, is: { several: faces.length > 1 } }, faces.map((value) => face(value)));
}

export function printedBonus(faces, owner) {
  if (faces.length < 6) return bonusDie(faces, owner);
  return el("span.bonus.several.any", { title: "One bonus die of any value" }, "any");
}

/** A sculpture in the round beside its plan. With a `place`, its cells can be pointed at. */
export function model(drawing, place) {
  const stack = set(art(drawing.stack), { "aria-hidden": "true" });
  const plan = set(art(drawing.plan), { role: "group", "aria-label": drawing.spoken });
  const node = el("div.model", {}, el("div.stack", {}, stack), el("div.plan", {}, plan));
  if (place) for (const column of $$("[data-column]", plan)) wire(node, plan, place, column.dataset.column);
  return node;
}

/** Let the die that has just been placed drop onto its column. */
export function drop(node, seat, place) {
  const { last } = state.table;
  const mine = last?.place === place && (place === "museum" || last.seat === seat);
  if (state.before && mine && last.cell) {
    $$(`.stack [data-column="${last.cell}"] [data-level]`, node).at(-1)?.classList.add("dropping");
    $(`.plan [data-column="${last.cell}"]`, node)?.classList.add("appearing");
  }
  return node;
}

/** The die in hand as it would stand on a spot. The middle of a cube is its floor's far corner. */
function preview(spot, value) {
  const cube = art(state.menu.cubes[state.table.front][value]);
  const { x, y } = spot.firstChild.points[0];
  const [left, top] = [x - cube.getAttribute("width") / 2, y - cube.getAttribute("height") / 2];
  $("[data-column]", cube).removeAttribute("data-column"); // it is no part of the sculpture yet
  spot.append(svgEl("g.preview", { transform: `translate(${left} ${top})` }, $("[data-level]", cube).closest("[transform]")));
}

function wire(node, plan, place, cell) {
  const target = `${place}:${cell}`;
  const [choice] = choicesAt(target);
  const lit = Boolean(choice) || choicesWith(target).length > 0;
  const parts = $$(`[data-spot="${cell}"], [data-column="${cell}"]`, node);
  const hover = (on) => () => parts.forEach((part) => part.classList.toggle("hover", on));
  for (const part of parts) {
    set(part, {
      is: { lit, hinted: lit && isHinted(target), held: state.picked?.pick === target },
      onclick: () => point(target),
      onpointerenter: hover(true),
      onpointerleave: hover(false),
    });
  }
  if (!lit) return;
  if (choice?.pick) preview($(`.stack [data-spot="${cell}"]`, node), choice.value);
  const [across, row] = cell.split(",").map((axis) => Number(axis) + 1);
  set($(`[data-spot="${cell}"]`, plan), {
    role: "button",
    tabindex: 0,
    "data-key": target,
    "aria-label": sentence(choice?.label ?? `a top die in ${place}: row ${row}, place ${across}`),
    onfocus: hover(true),
    onblur: hover(false),
  });
}
