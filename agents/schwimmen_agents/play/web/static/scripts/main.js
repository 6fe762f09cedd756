// Opens what the address names: #match=KEY, #watch=KEY or #game=N, the last two with &round=R&move=M.

import { askNewGame, listGames } from "./dialogs.js";
import { byId } from "./dom.js";
import { drawMessage, fitStage } from "./felt.js";
import { download, keep, kept, settings } from "./kept.js";
import { focusTable, keepingFocus, onKey, showDialog } from "./keyboard.js";
import { drawAdvice, drawLog, drawRules } from "./panels.js";
import { Playing } from "./playing.js";
import { api, complain, GONE, say } from "./server.js";
import { Watching } from "./watching.js";

let setup = null;
let view = null;
/** Aborted when the page turns to another game, which ends the old one's requests, pauses and lock. */
let visit = new AbortController();

const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const keptHere = () => kept(here().match ?? here().watch);
const asStarted = () => ({ mode: setup.opens_with, table: { players: setup.seated, rules: setup.rules[0] } });

function go(place, how = "pushState", notice = null) {
  history[how](null, "", `#${new URLSearchParams(place)}`);
  return open(notice);
}

async function start(mode, table, how, notice) {
  const { key } = await api(mode === "play" ? "games" : "showings", visit.signal, table);
  keep(key, { mode, table });
  return go({ [mode === "play" ? "match" : "watch"]: key }, how, notice);
}

function startAnew(mode, table) {
  start(mode, table).catch(complain);
}

async function open(notice = null) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  view = null;
  say(notice);
  byId("save").disabled = !keptHere()?.record;
  try {
    setup = await api("setup", signal); // each time, since the server may have been started again
    drawChrome(here());
    await openPlace(here(), signal);
  } catch (error) {
    if (!signal.aborted) drawFailure(error);
  }
}

function openPlace(place, signal) {
  if (place.match) return openMatch(place.match, signal);
  if (place.watch || place.game) return (view = new Watching(place, signal)).start();
  if (setup.file) return go({ game: setup.file.game, round: setup.file.round, move: setup.file.move }, "replaceState");
  return start(asStarted().mode, asStarted().table, "replaceState");
}

async function openMatch(key, signal) {
  const { table, record } = kept(key) ?? asStarted();
  if (!(await claim(key, signal))) return start("play", table, "replaceState", "That match is open in another tab, so this is a new one.");
  const path = `games/${encodeURIComponent(key)}`;
  let state = await api(path, signal).catch((error) => {
    if (error.status !== GONE) throw error;
    if (!kept(key)) throw new Error("Neither the server nor this browser has that match.");
  });
  if (!state && !record) return start("play", table, "replaceState", "The server lost the game, as in a restart, before a round was finished. This is a new deal.");
  if (!state) {
    state = await api(path, signal, { record }, "PUT");
    if (state.waiting_for === "deal") say("The server lost the match, as in a restart. It goes on from the last showdown, with a new deal.");
  }
  view = new Playing(key, signal, { reopen: () => open(), again: () => startAnew("play", state.table), review: () => go({ watch: key }) });
  view.show(state);
}

/** Two tabs would both move the players on. So a tab holds a lock on its match. */
function claim(key, signal) {
  const left = new Promise((resolve) => signal.addEventListener("abort", resolve));
  return new Promise((resolve) => {
    if (!navigator.locks) return resolve(true);
    const hold = () => (resolve(true), left);
    navigator.locks.request(`match ${key}`, { signal: AbortSignal.timeout(700) }, hold).catch(() => resolve(false));
  });
}

function drawChrome(place) {
  const isWatching = Boolean(place.watch || place.game);
  document.body.dataset.mode = isWatching ? "watch" : "play";
  byId("stepper").hidden = !isWatching;
  byId("actions").hidden = byId("coach-switch").hidden = isWatching;
  byId("open-new").hidden = !setup.players.length;
  byId("game-picker").hidden = !(place.game && setup.file?.games > 1);
  Object.assign(byId("game"), { max: setup.file?.games ?? 1, value: place.game ?? 1 });
  byId("games").textContent = ` of ${setup.file?.games.toLocaleString("en")}`;
}

/** In place of the table, so that no other game stands under this one's address. */
function drawFailure(error) {
  view = null;
  keepingFocus(false, () => {
    drawMessage(here().game ? `Game ${here().game} cannot be shown` : "This game cannot be opened", error.message);
    drawLog([]);
    drawAdvice(null);
    drawRules(null);
    for (const id of ["round", "prompt", "actions"]) byId(id).replaceChildren();
    for (const control of byId("stepper").querySelectorAll("button, #position")) control.disabled = true;
  });
}

function pickGame(event) {
  event.preventDefault();
  if (!byId("game").reportValidity()) return;
  focusTable();
  if (byId("game").valueAsNumber !== Number(here().game)) go({ game: byId("game").valueAsNumber });
}

addEventListener("hashchange", () => open());
addEventListener("resize", () => fitStage(true));
addEventListener("keydown", (event) => onKey(event, () => view?.select?.(null)));
byId("game").onchange = byId("game-picker").onsubmit = pickGame;
byId("open-rules").onclick = () => showDialog("rules");
byId("open-new").onclick = () => setup && askNewGame(setup, keptHere() ?? asStarted(), startAnew);
byId("open-list").onclick = () => listGames(setup ?? {}, here(), visit.signal);
byId("peek").onclick = () => byId("advice").scrollIntoView();
byId("save").onclick = () => {
  download(view?.record ?? keptHere().record);
  focusTable();
};
byId("coach").checked = settings.coach === "true";
byId("coach").onchange = () => {
  settings.coach = String(byId("coach").checked);
  view?.draw();
  fitStage(true);
};
open();
