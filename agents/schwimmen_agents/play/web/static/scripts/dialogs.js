// New game, and the list of the games that this browser keeps.

import { withCards } from "./cards.js";
import { byId, element, fillSelect, flag } from "./dom.js";
import { allKept, download, forget, keep } from "./kept.js";
import { showDialog } from "./keyboard.js";
import { api, GONE } from "./server.js";

/** It opens with the seats, opponents and rules of `game`, which is {mode, table}. */
export function askNewGame(setup, { mode, table }, start) {
  const [seats, against, preset] = ["seats", "against", "preset"].map(byId);
  const named = setup.players.map((name, index) => [name, setup.labels[index]]);
  fillSelect(seats, [2, 3, 4, 5, 6, 7, 8, 9].map((number) => [number, number]), table.players.length + (mode === "play"));
  fillSelect(against, named.length > 1 ? [["", "all, seat by seat"], ...named] : named, new Set(table.players).size > 1 ? "" : table.players[0]);
  fillSelect(preset, setup.rules.map((name) => [name, name]), table.rules);
  seats.onchange = preset.onchange = () => {
    const [brief, most] = [setup.briefs[preset.selectedIndex], setup.most_seats[preset.selectedIndex]];
    const fits = seats.value <= most;
    const text = fits ? brief : `The deck of ${preset.value} is enough for ${most} seats. Choose fewer seats, or other rules.`;
    flag(byId("brief"), { refused: !fits }).replaceChildren(withCards(text));
    for (const button of byId("new-form").querySelectorAll("[value=watch], [value=play]")) button.disabled = !fits;
  };
  seats.onchange();
  byId("new-form").onsubmit = ({ submitter }) => {
    if (!submitter.value) return;
    const names = against.value ? [against.value] : setup.players;
    const length = seats.value - (submitter.value === "play");
    start(submitter.value, { players: Array.from({ length }, (_, seat) => names[seat % names.length]), rules: preset.value });
  };
  showDialog("new");
}

/** The game on the table is scrolled to, and takes the focus unless the person has moved that. */
export function drawList(rows) {
  byId("games-list").replaceChildren(...rows);
  byId("games-list").scrollTop = 0;
  const link = byId("games-list").querySelector(".current a");
  link?.scrollIntoView({ block: "center" });
  if (document.activeElement.matches("#list-title, body")) link?.focus();
}

export async function listKept(currentKey, signal) {
  const entries = allKept().filter((entry) => entry.title);
  const rows = entries.map((entry) => flag(keptRow(entry), { current: entry.key === currentKey }));
  byId("found").textContent = "This browser keeps each game's finished rounds, also when the server stops.";
  drawList(rows);
  // Only the server holds a running round. So a game in its first has nothing to continue once the server has lost it.
  for (const [index, { key, record }] of entries.entries()) {
    const isLost = !record && (await api(`games/${key}`, signal).then(() => false, (error) => error.status === GONE));
    if (!byId("list").open) return;
    if (isLost) rows[index].querySelector("a").textContent = "Deal again";
  }
}

function keptRow({ key, ...entry }) {
  const when = new Date(entry.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const remove = ({ target }) => {
    const isRemoved = row.classList.toggle("removed");
    target.textContent = isRemoved ? "Undo" : "Remove";
    if (isRemoved) forget(key);
    else keep(key, entry);
  };
  const row = element(
    "li",
    {},
    element("p", {}, element("b", {}, entry.title), element("small", {}, `${entry.status} · ${entry.table.rules} · ${when}`)),
    entry.mode === "play" && element("a.button", { href: `#match=${key}` }, entry.isOver ? "Open" : "Continue"),
    entry.record && element("a.button", { href: `#watch=${key}` }, "Watch"),
    entry.record && element("button", { onclick: () => download(entry.record) }, "Save"),
    element("button.remove", { onclick: remove }, "Remove"),
  );
  return row;
}
