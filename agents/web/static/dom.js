// Building the page. A string child is always a text node, so users' text never becomes markup.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** `el("button.primary", {onclick}, "Start")`. Missing attributes and children are left out. */
export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElement(tag), classes, attributes, children);
}

export function svgEl(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(present));
  return node;
}

export function set(node, attributes) {
  for (const [key, value] of Object.entries(attributes)) {
    if (!present(value)) continue;
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (key === "is") node.classList.add(...Object.keys(value).filter((name) => value[name]));
    else node.setAttribute(key, value === true ? "" : value);
  }
  return node;
}

const drawings = new Map();

/** One of the server's drawings, which hold only shapes and numbers. */
export function art(markup) {
  if (drawings.size > 200) drawings.clear();
  if (!drawings.has(markup)) drawings.set(markup, new DOMParser().parseFromString(markup, "image/svg+xml"));
  const drawing = document.importNode(drawings.get(markup).documentElement, true);
  return set(drawing, { "--width": `${drawing.getAttribute("width")}px` });
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const percent = (chance) => `${Math.round(chance * 100)}%`;
/** A chance of winning, which is not rounded to certainty. */
export const odds = (chance) => (chance > 0.99 && chance < 1 ? ">99%" : chance > 0 && chance < 0.01 ? "<1%" : percent(chance));
export const plural = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

function build(node, classes, attributes, children) {
  if (classes.length) node.classList.add(...classes);
  return fill(set(node, attributes), children);
}

function present(value) {
  return value !== null && value !== undefined && value !== false;
}
