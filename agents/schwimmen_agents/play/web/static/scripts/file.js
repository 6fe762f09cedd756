// The ways from one game of a record file to another: the Game box, the buttons beside it, and the list.

import { drawList } from "./dialogs.js";
import { byId, element, fillSelect, flag } from "./dom.js";
import { focusTable } from "./keyboard.js";
import { api, complain, say } from "./server.js";

const PAGE = 100;
const [box, player, result] = ["game", "player", "result"].map(byId);
const count = (number) => number.toLocaleString("en");
let latestQuery = null;

/** `game` is the number of the one on the table, if that is from the file. `go` leads to another. */
export function drawPicker(file, game, go, signal) {
  byId("file-name").textContent = game ? (file?.path.split(/[/\\]/).at(-1) ?? "") : "";
  byId("file-name").title = file?.path ?? "";
  document.title = file ? `${file.path} · Schwimmen` : "Schwimmen";
  byId("game-picker").hidden = !(game && file?.games > 1);
  if (byId("game-picker").hidden) return;
  Object.assign(box, { max: file.games, value: game });
  byId("games").textContent = ` of ${count(file.games)}`;
  Object.assign(byId("earlier-game"), { disabled: game <= 1, onclick: () => go({ game: Math.min(game - 1, file.games) }) });
  Object.assign(byId("later-game"), { disabled: game >= file.games, onclick: () => go({ game: game + 1 }) });
  byId("next-lost").onclick = () => nextLost(game, go, signal).catch(complain);
  box.onchange = () => {
    if (box.validity.valid) return box.valueAsNumber === game || go({ game: box.valueAsNumber });
    say(`The file has the games 1 to ${count(file.games)}.`);
    box.value = game;
  };
  byId("game-picker").onsubmit = (event) => {
    event.preventDefault();
    focusTable();
  };
}

/** Lost by the player that is chosen in the list, or else by the file's first. */
async function nextLost(game, go, signal) {
  const loser = player.value || 0;
  for (;;) {
    const { next, checked, total, players } = await api(`records?player=${loser}&result=lost&game=${game}`, signal);
    if (next) return go({ game: next }, "pushState", `${players[loser]} lost this game.`);
    if (checked === total) return say(`${players[loser]} lost no later game. Games lets you choose another player.`);
    say(`Checked ${count(checked)} games so far…`);
  }
}

/** Its players are those of one file. */
export function clearFilter() {
  player.replaceChildren();
  result.value = "";
}

/** It opens at the game on the table. */
export function listFile(current, signal) {
  let drawn = null;

  async function show(page = "") {
    const wanted = Object.entries({ player: player.value, result: result.value, game: current || 1, page });
    const query = (latestQuery = new URLSearchParams(wanted.filter(([, value]) => value !== "")));
    const listing = await api(`records?${query}`, signal).catch(complain);
    if (!listing || query !== latestQuery) return;
    const { games, found, checked, total, players } = listing;
    const start = PAGE * listing.page;
    if (player.length !== players.length + 1) fillSelect(player, [["", "anyone"], ...players.entries()], player.value);
    const range = found > PAGE ? `, here ${count(start + 1)} to ${count(start + games.length)}` : "";
    byId("found").textContent = `${count(found)} of ${count(total)} games${range}${checked < total ? `. Checked ${count(checked)} so far…` : ""}`;
    for (const [id, to] of [["earlier-page", listing.page - 1], ["later-page", listing.page + 1]]) {
      Object.assign(byId(id), { hidden: found <= PAGE, disabled: to < 0 || PAGE * to >= found, onclick: () => show(to) });
    }
    if (JSON.stringify(games) !== drawn) drawList(games.map((game) => flag(gameRow(game, players), { current: game.game === current })));
    drawn = JSON.stringify(games);
    if (checked < total && byId("list").open) show(page);
  }

  player.onchange = () => show();
  result.onchange = () => {
    if (["won", "lost"].includes(result.value) && !player.value) player.value = 0; // somebody wins nearly every game
    show();
  };
  show();
}

function gameRow({ game, players, results, rounds }, names) {
  const seats = players.map((player, seat) => element(`span.${results[seat]}`, {}, names[player], " ", element("small", {}, results[seat])));
  const cells = seats.length ? seats : element("span.lost", {}, "damaged");
  const link = element("a", { href: `#game=${game}` }, element("b", {}, game), element("p", {}, cells), rounds > 1 && element("small", {}, `${rounds} rounds`));
  return element("li", {}, link);
}
