// New game, and the list of games: those that this browser keeps, or those of a record file.

import { byId, element, fillSelect, flag } from "./dom.js";
import { allKept, download } from "./kept.js";
import { showDialog } from "./keyboard.js";
import { api, complain } from "./server.js";

const PAGE = 100;
const count = (number) => number.toLocaleString("en");

/** It opens with the seats, opponents and rules of `game`, which is {mode, table}. */
export function askNewGame(setup, { mode, table }, start) {
  const [seats, against, preset] = ["seats", "against", "preset"].map(byId);
  const named = setup.players.map((name, index) => [name, setup.labels[index]]);
  fillSelect(seats, [2, 3, 4, 5, 6, 7, 8, 9].map((number) => [number, number]), table.players.length + (mode === "play"));
  fillSelect(against, named.length > 1 ? [["", "all, seat by seat"], ...named] : named, new Set(table.players).size > 1 ? "" : table.players[0]);
  seats.onchange = () => {
    const wanted = preset.value;
    const fitting = setup.rules.filter((_, index) => setup.most_seats[index] >= seats.value);
    fillSelect(preset, fitting.map((name) => [name, name]), wanted);
  };
  fillSelect(preset, setup.rules.map((name) => [name, name]), table.rules);
  seats.onchange();
  byId("new-form").onsubmit = ({ submitter }) => {
    if (!submitter.value) return;
    const names = against.value ? [against.value] : setup.players;
    const length = seats.value - (submitter.value === "play");
    start(submitter.value, { players: Array.from({ length }, (_, seat) => names[seat % names.length]), rules: preset.value });
  };
  showDialog("new");
}

/** `place` is the one on the table. */
export function listGames(setup, place, signal) {
  byId("filters").hidden = !setup.file;
  byId("earlier-page").hidden = byId("later-page").hidden = true;
  byId("games-list").onclick = (event) => event.target.closest("a") && byId("list").close();
  showDialog("list");
  if (setup.file) listFile(place, signal);
  else listKept(place.match ?? place.watch);
}

function drawList(rows, remark) {
  byId("games-list").replaceChildren(...rows);
  byId("found").textContent = remark;
}

function listKept(currentKey) {
  const rows = allKept().filter((entry) => entry.isBegun || entry.record).map((entry) => {
    const when = new Date(entry.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const row = element(
      "li",
      {},
      element("p", {}, element("b", {}, entry.title), element("small", {}, `${entry.status} · ${entry.table.rules} · ${when}`)),
      entry.mode === "play" && element("a.button", { href: `#match=${entry.key}` }, entry.isOver ? "Open" : "Continue"),
      entry.record && element("a.button", { href: `#watch=${entry.key}` }, "Watch"),
      entry.record && element("button", { onclick: () => download(entry.record) }, "Save"),
    );
    return flag(row, { current: entry.key === currentKey });
  });
  drawList(rows, rows.length ? "This browser keeps them, also when the server stops." : "A game is listed here from your first move on.");
}

let [firstShown, latestQuery] = [0, null];

function listFile(place, signal) {
  const [player, result] = ["player", "result"].map(byId);

  async function show(start, isOpening = false) {
    const wanted = Object.entries({ player: player.value, result: result.value, start }).filter(([, value]) => value !== "");
    const query = (latestQuery = new URLSearchParams(wanted));
    const listing = await api(`records?${query}`, signal).catch(complain);
    if (!listing || query !== latestQuery) return;
    const { games, found, checked, total, players } = listing;
    if (player.length !== players.length + 1) fillSelect(player, [["", "anyone"], ...players.entries()], player.value);
    const range = found > PAGE ? `, here ${count(start + 1)} to ${count(start + games.length)}` : "";
    const pending = checked < total ? `. Checked ${count(checked)} so far…` : "";
    const key = JSON.stringify([games, place]);
    if (isOpening || key !== show.drawn) drawList(games.map((game) => gameRow(game, players, place)), "");
    show.drawn = key;
    byId("found").textContent = `${count(found)} of ${count(total)} games${range}${pending}`;
    firstShown = start;
    for (const [id, to] of [["earlier-page", start - PAGE], ["later-page", start + PAGE]]) {
      Object.assign(byId(id), { hidden: found <= PAGE, disabled: to < 0 || to >= found, onclick: () => show(to) });
    }
    if (isOpening) byId("games-list").querySelector(".current a")?.focus();
    if (checked < total && byId("list").open) show(start);
  }

  player.onchange = () => show(0);
  result.onchange = () => {
    if (["won", "lost"].includes(result.value) && !player.value) player.value = 0; // somebody wins nearly every game
    show(0);
  };
  show(firstShown, true);
}

function gameRow({ game, players, results, rounds }, names, place) {
  const seats = players.map((player, seat) => element(`span.${results[seat]}`, {}, names[player], " ", element("small", {}, results[seat])));
  const cells = seats.length ? seats : element("span.lost", {}, "damaged");
  const link = element("a", { href: `#game=${game}` }, element("b", {}, game), element("p", {}, cells), rounds > 1 && element("small", {}, `${rounds} rounds`));
  return flag(element("li", {}, link), { current: String(game) === place.game });
}
