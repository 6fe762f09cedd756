// Small tools for building the page. Text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

/** element("p.note", {title: "..."}, children...). Attributes and children that are false or null are left out. */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.onclick = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

export function flag(node, classes) {
  for (const [name, applies] of Object.entries(classes)) node.classList.toggle(name, Boolean(applies));
  return node;
}

export function percent(probability) {
  const rounded = Math.round(100 * probability);
  return rounded === 0 && probability > 0 ? "<1%" : `${rounded}%`;
}

/** `options` are [value, text] pairs. The first is chosen unless `wanted` is among them. */
export function fillSelect(select, options, wanted) {
  select.replaceChildren(...options.map(([value, text]) => element("option", { value }, text)));
  select.selectedIndex = Math.max(options.findIndex(([value]) => String(value) === String(wanted)), 0);
}

export const openDialog = () => document.querySelector("dialog[open]");

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The time to take in a move. Nothing happens behind a dialog: the pause starts again when it closes. */
export async function pause(milliseconds) {
  await sleep(milliseconds);
  while (openDialog()) {
    await new Promise((resolve) => openDialog().addEventListener("close", resolve, { once: true }));
    await sleep(milliseconds);
  }
}
