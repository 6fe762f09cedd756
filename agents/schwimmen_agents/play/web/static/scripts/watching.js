// Steps through a finished game, back and forth. The frames are fetched a round at a time.

import { withCards } from "./cards.js";
import { Coach } from "./coach.js";
import { byId, pause } from "./dom.js";
import { drawScene } from "./felt.js";
import { keep, kept } from "./kept.js";
import { keepingFocus } from "./keyboard.js";
import { drawAdvice, drawLog, drawRules, probabilityNode, probabilityText } from "./panels.js";
import { api, complain, GONE } from "./server.js";

const [PAUSE, SHOWDOWN_PAUSE] = [1400, 3500];
const LAST = Infinity;

export class Watching {
  /** Stands for the autoplay that is under way. */
  #running = null;
  #wanted = null;

  /** `place` has `game`, a number in the server's file, or `watch`, the key of a game that this browser keeps. */
  constructor({ game, watch, round, move }, signal) {
    this.source = game ? { game } : { watch };
    this.round = Number.parseInt(round) || 1;
    this.move = move === "last" ? LAST : Math.max(Number.parseInt(move) || 0, 0);
    this.signal = signal;
    const own = kept(watch)?.mode === "play" && kept(watch);
    // One's own match may have gone on since the server was last shown it.
    this.key = game || own ? null : encodeURIComponent(watch);
    const restore = () => api(`games/${watch}`, signal, { record: own.record }, "PUT");
    this.coach = own && new Coach(watch, signal, { redraw: () => this.#drawDecision(), restore });
  }

  get record() {
    return this.shown?.record;
  }

  async start() {
    this.shown = await this.#fetch(this.round);
    this.move = Math.min(this.move, this.shown.frames.length - 1);
    const byHand = (move) => () => {
      this.#stop();
      move();
    };
    byId("forward").onclick = byHand(() => this.#step(1));
    byId("back").onclick = byHand(() => this.#step(-1));
    byId("later-round").onclick = byHand(() => this.#go(this.round + 1, 0));
    byId("earlier-round").onclick = byHand(() => this.#go(this.round - (this.move ? 0 : 1), 0));
    byId("position").oninput = byHand(() => this.#go(this.round, byId("position").valueAsNumber));
    byId("run").onclick = () => (this.#running ? this.#stop() : this.#run());
    byId("save").disabled = byId("position").disabled = false;
    if (kept(this.source.watch)?.mode === "watch") {
      const title = this.shown.frames[0].scene.seats.map((seat) => seat.name).join(", ");
      keep(this.source.watch, { record: this.record, title, status: "Watched" });
    }
    this.#stop();
    drawRules(this.shown.rules);
    this.draw();
  }

  /** A server that has lost the game is given it again. */
  async #fetch(round) {
    const ask = () => api(`showings/${this.key}/rounds/${round}`, this.signal);
    const shown = this.key && (await ask().catch((error) => (error.status === GONE ? null : Promise.reject(error))));
    if (shown) return shown;
    const { game, watch } = this.source;
    const record = kept(watch)?.record;
    if (!game && !record) throw new Error("Neither the server nor this browser has that game.");
    const opened = game
      ? api(`records/${encodeURIComponent(game)}/showing`, this.signal, {})
      : api(`showings/${watch}`, this.signal, { record }, "PUT");
    this.key = (await opened).key;
    return ask();
  }

  get #isAtEnd() {
    return this.round === this.shown.rounds && this.move === this.shown.frames.length - 1;
  }

  async #run() {
    const run = (this.#running = {});
    byId("run").textContent = "Pause";
    while (run === this.#running && !this.signal.aborted) {
      await this.#step(1);
      if (this.#isAtEnd) return this.#stop();
      await pause(this.shown.frames[this.move].scene.verdict.length ? SHOWDOWN_PAUSE : PAUSE);
    }
  }

  #stop() {
    this.#running = null;
    byId("run").textContent = "Play";
  }

  #step(by) {
    const move = this.move + by;
    if (move < 0) return this.#go(this.round - 1, LAST);
    return move < this.shown.frames.length ? this.#go(this.round, move) : this.#go(this.round + 1, 0);
  }

  async #go(round, move) {
    if (round < 1 || this.signal.aborted) return;
    if (round > this.shown.rounds) [round, move] = [this.shown.rounds, LAST];
    const wanted = (this.#wanted = {});
    try {
      const shown = round === this.round ? this.shown : await this.#fetch(round);
      if (wanted !== this.#wanted) return;
      Object.assign(this, { shown, round, move: Math.min(move, shown.frames.length - 1) });
      this.draw();
    } catch (error) {
      this.#stop();
      complain(error);
    }
  }

  draw() {
    const { round, move } = this;
    const { frames, rounds } = this.shown;
    const { scene } = frames[move];
    keepingFocus(false, () => {
      drawLog([...frames.slice(0, move + 1).flatMap((frame) => frame.scene.news), ...scene.verdict]);
      this.#drawDecision();
      byId("round").textContent = `Round ${round} of ${rounds}`;
      byId("prompt").replaceChildren(withCards(`${move ? `After move ${move} of ${frames.length - 1}` : "At the deal"}: ${scene.news.join(" ")}`));
      Object.assign(byId("position"), { max: frames.length - 1, value: move });
      byId("back").disabled = byId("earlier-round").disabled = round === 1 && move === 0;
      byId("forward").disabled = byId("later-round").disabled = byId("run").disabled = this.#isAtEnd;
      drawScene(scene);
    });
    try {
      history.replaceState(null, "", `#${new URLSearchParams({ ...this.source, round, move })}`);
    } catch {
      // A browser limits how often the address may change, and a held key can get there.
    }
  }

  /** A person's own moves get the advice that they got at the table. */
  #drawDecision() {
    const frame = this.shown.frames[this.move];
    if (this.coach && [0, null].includes(frame.scene.to_move)) this.coach.draw(frame.scene, this.move, frame.action);
    else drawProbabilities(frame);
  }
}

function drawProbabilities({ scene, action, adviser, hints, is_own }) {
  if (scene.to_move === null) return drawAdvice("Showdown", [], "No decision is pending.");
  const mover = scene.seats[scene.to_move].name;
  if (!adviser) return drawAdvice(`${mover} to move`, [], is_own ? "It gives no probabilities." : "Its decision is not shown.");
  const rows = hints.map((hint) => probabilityNode(hint, hint.action === action));
  const whose = is_own ? "Its own probabilities." : `The coach's probabilities: what ${adviser} would play here.`;
  drawAdvice(`${mover} to move`, rows, `${whose} The framed move was played.`, `${is_own ? "Its favourite" : "Coach"}: ${probabilityText(hints[0])}`);
}
