// Opens what the address names: #match=KEY, #watch=KEY or #game=N, the last two with &round=R&move=M.

import { askNewGame, listKept } from "./dialogs.js";
import { byId, flag } from "./dom.js";
import { drawMessage, fitStage } from "./felt.js";
import { clearFilter, drawPicker, listFile } from "./file.js";
import { allKept, download, keep, kept, settings } from "./kept.js";
import { focusTable, keepingFocus, onKey, showDialog } from "./keyboard.js";
import { drawAdvice, drawLog, drawRules } from "./panels.js";
import { Playing } from "./playing.js";
import { api, complain, GONE, say } from "./server.js";
import { Watching } from "./watching.js";

let setup = null;
let view = null;
/** The address of the last game that was on the table. */
let lastShown = null;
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
  clearTable("Opening the game…", "");
  say(notice);
  try {
    setup ??= await api("setup", signal);
    drawChrome(here(), signal);
    await openPlace(here(), signal);
    if (!signal.aborted) lastShown = here();
  } catch (error) {
    if (!signal.aborted) clearTable(here().game ? `Game ${here().game} cannot be shown` : "This game cannot be opened", error.message);
  }
}

function openPlace(place, signal) {
  if (place.match) return openMatch(place.match, signal);
  if (place.watch || place.game) return (view = new Watching(place, signal)).start();
  if (setup.file) return go(setup.file.place, "replaceState");
  const isFirstVisit = !settings.sawRules && !allKept().some((entry) => entry.record);
  flag(byId("open-rules"), { primary: isFirstVisit });
  return start(asStarted().mode, asStarted().table, "replaceState", isFirstVisit && "New here? Start with Rules.");
}

async function openMatch(key, signal) {
  const { table, record } = kept(key) ?? asStarted();
  if (!(await claim(key, signal))) {
    signal.throwIfAborted();
    if (!lastShown || lastShown.match === key) return start("play", table, "replaceState", "That match is open in another tab, so this is a new one.");
    return go(lastShown, "replaceState", "That match is open in another tab. Close it there to continue it here.");
  }
  const path = `games/${encodeURIComponent(key)}`;
  const state = await api(path, signal).catch(async (error) => {
    if (error.status !== GONE) throw error;
    if (!kept(key)) throw new Error("Neither the server nor this browser has that match.");
    const restored = await api(path, signal, record ? { record } : table, "PUT");
    const how = record ? "It goes on from the last showdown, with a new deal." : "No round was finished, so the first is dealt again.";
    if (restored.waiting_for !== "nothing") say(`The server lost the match, as in a restart. ${how}`);
    return restored;
  });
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

function drawChrome(place, signal) {
  const isWatching = Boolean(place.watch || place.game);
  document.body.dataset.mode = isWatching ? "watch" : "play";
  byId("stepper").hidden = !isWatching;
  byId("actions").hidden = byId("coach-switch").hidden = isWatching;
  byId("open-new").hidden = !setup.players.length;
  Object.assign(byId("resume"), { hidden: kept(place.watch)?.mode !== "play", href: `#match=${place.watch}` });
  drawPicker(setup.file, Number(place.game), go, signal);
}

/** So that no other game stands under this one's address. */
function clearTable(title, text) {
  view = null;
  keepingFocus(false, () => {
    drawMessage(title, text);
    drawLog([]);
    drawAdvice(null);
    drawRules(null);
    byId("last-round").hidden = true;
    byId("save").disabled = !keptHere()?.record;
    for (const id of ["round", "prompt", "actions"]) byId(id).replaceChildren();
    for (const control of byId("stepper").querySelectorAll(":scope > button, #position")) control.disabled = true;
  });
}

function listGames() {
  byId("list-title").textContent = setup?.file ? `Games of ${setup.file.path}` : "Games";
  byId("filters").hidden = !setup?.file;
  byId("earlier-page").hidden = byId("later-page").hidden = true;
  for (const id of ["games-list", "found"]) byId(id).replaceChildren();
  showDialog("list");
  if (setup?.file) listFile(Number(here().game), visit.signal);
  else listKept(here().match ?? here().watch, visit.signal);
}

addEventListener("hashchange", () => open());
addEventListener("setupchange", async () => {
  setup = null;
  clearFilter();
  await (here().game ? go({}, "replaceState") : open()); // a game's number means nothing in another file
  if (byId("list").open) listGames();
});
addEventListener("resize", () => fitStage(true));
addEventListener("keydown", (event) => onKey(event, () => view?.select?.(null)));
byId("open-rules").onclick = () => {
  if (byId("open-rules").matches(".primary")) say(null);
  settings.sawRules = "true";
  flag(byId("open-rules"), { primary: false });
  showDialog("rules");
};
new IntersectionObserver((changes) => (byId("more-rules").hidden = changes.at(-1).isIntersecting)).observe(byId("rules-end"));
byId("more-rules").onclick = () => byId("rules-body").scrollBy(0, 0.8 * byId("rules-body").clientHeight);
byId("open-new").onclick = () => setup && askNewGame(setup, keptHere() ?? asStarted(), startAnew);
byId("open-list").onclick = listGames;
byId("games-list").onclick = ({ target }) => {
  if (!target.closest("a")) return;
  byId("list").close();
  if (target.closest("a").hash === location.hash) open();
};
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
