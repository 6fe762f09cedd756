// The games that this browser keeps. They outlive the tab and the server.
// An entry is {time, mode, table, title, status, record, isOver}, and its record holds the finished rounds.

import { element } from "./dom.js";

const PREFIX = "schwimmen:";

function storage(name) {
  try {
    return window[name] ?? {};
  } catch {
    return {}; // it is switched off, and all is kept until the next reload
  }
}

const games = storage("localStorage");
export const settings = storage("sessionStorage");

export function kept(key) {
  try {
    return JSON.parse(games[PREFIX + key]);
  } catch {
    return null;
  }
}

/** The newest first. */
export function allKept() {
  const keys = Object.keys(games).filter((name) => name.startsWith(PREFIX)).map((name) => name.slice(PREFIX.length));
  return keys.map((key) => ({ ...kept(key), key })).filter((entry) => entry.time).sort((a, b) => b.time - a.time);
}

/** When the browser has no more room, the oldest game makes some. */
export function keep(key, changes) {
  try {
    games[PREFIX + key] = JSON.stringify({ time: Date.now(), ...kept(key), ...changes });
  } catch {
    const oldest = allKept().findLast((entry) => entry.key !== key);
    if (!oldest) return;
    forget(oldest.key);
    keep(key, changes);
  }
}

export function forget(key) {
  delete games[PREFIX + key];
}

/** It needs no server. */
export function download(record) {
  const href = URL.createObjectURL(new Blob([record], { type: "application/jsonl" }));
  element("a", { href, download: "schwimmen.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
