// Keys press the controls that name them, and the focus stays at the table.

import { byId, openDialog } from "./dom.js";

/** On one's first card, else on "Next round", else on the prompt: where one Enter too many does no harm. */
export function focusTable() {
  const target = document.querySelector(".own button.card, #deal") ?? byId("prompt");
  if (!openDialog()) target.focus({ preventScroll: true });
}

/** Draws, and then gives a focus that has lost its place to the same control if `isSameStep`, or else to the table. */
export function keepingFocus(isSameStep, draw) {
  const before = document.activeElement;
  draw();
  if (before.isConnected && !before.disabled && !before.matches("body, #prompt")) return;
  const same = isSameStep && byId(before.id);
  if (same && same.matches("button:enabled")) same.focus({ preventScroll: true });
  else focusTable();
}

/** A dialog hands the focus back to where it was. On its own button, Enter would open it again. */
export function showDialog(id) {
  focusTable();
  byId(id).onclose = focusTable;
  byId(id).showModal();
  byId(id).querySelector("[data-focus]").focus();
}

export function onKey(event, onEscape) {
  if (event.key === "Enter" && event.repeat) return event.preventDefault(); // it would press whatever gets the focus next
  if (event.ctrlKey || event.metaKey || event.altKey || openDialog()) return;
  if (event.key === "Escape") return event.target.matches("#game") ? focusTable() : onEscape();
  if (event.target.matches("#game") || (event.key === "Enter" && event.target.matches("button, a"))) return;
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key && node.offsetParent);
  if (!control) return;
  event.preventDefault();
  control.click();
}
