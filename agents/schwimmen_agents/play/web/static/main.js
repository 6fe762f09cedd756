// Opens this tab's game, or a new one, and wires up the header, the dialogs and the keyboard.

import { api, byId, complain, element } from "./dom.js";
import { Playing } from "./playing.js";
import { Watching } from "./watching.js";

const setup = await api("setup");
const asStarted = { players: setup.seated, rules: setup.rules[0] };

let current = null;
let table = recalled("table") ?? asStarted;

// Session storage outlives a reload and belongs to one tab.
function recalled(name) {
  return JSON.parse(sessionStorage.getItem(name));
}

function remember(name, value) {
  sessionStorage.setItem(name, JSON.stringify(value));
}

/** A duplicated tab inherits the storage. So a tab holds a lock on its game, and one that cannot get it starts anew. */
function claim(key) {
  return new Promise((resolve, reject) => {
    if (!navigator.locks) return resolve();
    const holdForEver = () => new Promise(() => resolve());
    navigator.locks.request(key, { signal: AbortSignal.timeout(700) }, holdForEver).catch(reject);
  });
}

async function open(place) {
  const isPlaying = place.mode === "play";
  const next = isPlaying
    ? new Playing(place.key, { coach: setup.coach, again: () => play().catch(complain), review })
    : new Watching(place, (moved) => remember("place", moved));
  if (isPlaying) await claim(place.key);
  await next.load();
  current?.close();
  current = next;
  remember("place", place);
  document.body.dataset.mode = place.mode;
  byId("stepper").hidden = isPlaying;
  byId("actions").hidden = byId("coach-switch").hidden = !isPlaying;
  byId("game").value = place.game ?? 1;
  if (document.activeElement !== byId("game")) document.activeElement.blur();
  next.start();
}

async function play(wanted = table) {
  const { key } = await api("games", wanted);
  remember("table", (table = wanted));
  await open({ mode: "play", key });
}

async function watch(path, body, place = {}) {
  await open({ mode: "watch", round: 1, at: 0, ...place, ...(await api(path, body)) });
}

const review = (gamePath) => watch(`${gamePath}/showing`, {}).catch(complain);
const watchRecord = (game, round = 1) => watch(`records/${game}/showing`, {}, { game, round });

function openFirst() {
  if (setup.file) return watchRecord(setup.file.game, setup.file.round);
  return setup.opens_with === "play" ? play(asStarted) : watch("showings", asStarted);
}

function wireNewGame() {
  const fill = (id, options) => byId(id).append(...options.map(([value, text]) => element("option", { value }, text)));
  fill("seats", [2, 3, 4, 5, 6, 7, 8, 9].map((seats) => [seats, seats]));
  fill("against", [...(setup.players.length > 1 ? [["", "all, seat by seat"]] : []), ...setup.players.map((name) => [name, name])]);
  fill("preset", setup.rules.map((name) => [name, name]));
  byId("seats").value = setup.seated.length + (setup.opens_with === "play");
  byId("open-new").hidden = !setup.players.length;
  byId("open-new").onclick = () => byId("new").showModal();
  byId("new-form").onsubmit = ({ submitter }) => {
    if (!submitter.value) return;
    const names = byId("against").value ? [byId("against").value] : setup.players;
    const length = byId("seats").value - (submitter.value === "play");
    const wanted = { players: Array.from({ length }, (_, seat) => names[seat % names.length]), rules: byId("preset").value };
    (submitter.value === "play" ? play(wanted) : watch("showings", wanted)).catch(complain);
  };
}

function wireGamePicker() {
  byId("game-picker").hidden = !(setup.file?.games > 1);
  byId("game").max = setup.file?.games ?? 1;
  byId("games").textContent = ` of ${setup.file?.games.toLocaleString("en")}`;
  byId("game").onchange = () => byId("game").reportValidity() && watchRecord(byId("game").valueAsNumber).catch(complain);
}

/** A key presses the visible control that carries it as `data-key`. */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target.matches("#game") || (event.key === "Enter" && event.target.matches("button, a"))) return;
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  if (event.key === "Escape") return current?.select?.(null);
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key && node.offsetParent);
  if (!control) return;
  event.preventDefault();
  control.click();
}

wireNewGame();
wireGamePicker();
addEventListener("keydown", onKey);
byId("open-rules").onclick = () => byId("rules").showModal();
byId("coach").checked = recalled("coach") ?? false;
byId("coach").onchange = () => {
  remember("coach", byId("coach").checked);
  current?.draw();
};

const place = recalled("place");
await (place ? open(place).catch(openFirst) : openFirst()).catch(complain);
