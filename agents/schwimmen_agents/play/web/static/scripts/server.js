// Asks the server, for as long as it takes, and says so while something is slow or wrong.

import { byId, flag, sleep } from "./dom.js";

export const [GONE, STALE] = [404, 409];
const [SLOW, RETRY] = [2500, 1000];

const delays = new Map();
let notice = null;
let setupChecksum = null;

function drawTrouble() {
  const [delay] = delays.values();
  const text = delay ?? notice?.text ?? "";
  if (text === byId("trouble-text").textContent) return;
  byId("trouble-text").textContent = text;
  flag(byId("trouble"), { fault: delay || notice?.isFault }).hidden = !text;
  byId("retry").hidden = Boolean(delay) || !notice?.retry;
  byId("dismiss").hidden = Boolean(delay) || Boolean(notice?.retry);
  byId("retry").onclick = () => {
    const { retry } = notice;
    say(null);
    retry();
  };
  byId("dismiss").onclick = () => say(null);
  dispatchEvent(new Event("resize"));
}

/** The message stays until it is dismissed or replaced, or with `retry` until that is tried. */
export function say(text, { isFault = false, retry = null } = {}) {
  notice = text && { text, isFault, retry };
  drawTrouble();
}

export function complain(error, retry = null) {
  if (error.name !== "AbortError") say(error.message[0].toUpperCase() + error.message.slice(1), { isFault: true, retry });
}

/** GET, or with a body POST, until there is an answer or `signal` aborts. A refusal throws its reason and `status`.

A move names the step that it is for, so one that arrives twice is played once. */
export async function api(path, signal, body = null, method = "POST") {
  const sending = body && { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const request = {};
  const report = (text) => {
    delays.set(request, text);
    drawTrouble();
  };
  const slow = setTimeout(() => delays.has(request) || report("Waiting for the server…"), SLOW);
  try {
    for (;;) {
      const whole = async (response) => [response, await response.text()];
      const [response, text] = await fetch(`api/${path}`, { ...sending, signal }).then(whole).catch(() => []);
      if (response?.headers.has("Setup-Checksum")) compareSetup(response.headers.get("Setup-Checksum"));
      signal.throwIfAborted();
      if (response) return parsed(response, text);
      report("The server does not answer. Trying again…");
      await sleep(RETRY);
    }
  } finally {
    clearTimeout(slow);
    delays.delete(request);
    drawTrouble();
  }
}

/** The event `setupchange` says that the server was started again with another file, other players or other rules. */
function compareSetup(checksum) {
  const before = setupChecksum ?? checksum;
  setupChecksum = checksum;
  if (checksum !== before) dispatchEvent(new Event("setupchange"));
}

function parsed(response, text) {
  const answer = response.status < 500 ? JSON.parse(text) : { detail: "The server failed: see its terminal." };
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}
