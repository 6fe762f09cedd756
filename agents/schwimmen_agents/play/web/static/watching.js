// Steps through a finished game, back and forth. The frames are fetched a round at a time.

import { withCards } from "./cards.js";
import { api, byId, complain, offerDownload } from "./dom.js";
import { drawScene } from "./felt.js";
import { choiceNode, drawAdvice, drawLog, drawRules } from "./panels.js";

const [PAUSE, SHOWDOWN_PAUSE] = [1400, 3500];
const LAST = Infinity;

export class Watching {
  #timer = null;
  #isClosed = false;

  /** `place` is {key, round, at}, and `remember` is told whenever it changes. */
  constructor(place, remember) {
    this.path = `showings/${place.key}`;
    this.place = place;
    this.remember = remember;
  }

  async load(round = this.place.round) {
    this.shown = await api(`${this.path}/rounds/${round}`);
    this.place.round = round;
  }

  start() {
    const byHand = (move) => () => {
      this.#stop();
      move();
    };
    byId("forward").onclick = byHand(() => this.#step(1));
    byId("back").onclick = byHand(() => this.#step(-1));
    byId("later-round").onclick = byHand(() => this.#go(this.place.round + 1, 0));
    byId("earlier-round").onclick = byHand(() => this.#go(this.place.round - (this.place.at ? 0 : 1), 0));
    byId("position").oninput = byHand(() => this.#go(this.place.round, byId("position").valueAsNumber));
    byId("run").onclick = () => (this.#timer === null ? this.#run() : this.#stop());
    drawRules(this.shown.rules);
    offerDownload(`${this.path}/record`);
    this.draw();
  }

  close() {
    this.#isClosed = true;
    this.#stop();
  }

  get #isAtEnd() {
    return this.place.round === this.shown.rounds && this.place.at === this.shown.frames.length - 1;
  }

  async #run() {
    byId("run").textContent = "Pause";
    this.#timer = 0;
    await this.#step(1);
    if (this.#isAtEnd) this.#stop();
    if (this.#timer !== 0) return;
    const isShowdown = this.shown.frames[this.place.at].scene.verdict.length > 0;
    this.#timer = setTimeout(() => this.#run(), isShowdown ? SHOWDOWN_PAUSE : PAUSE);
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#timer = null;
    byId("run").textContent = "Play";
  }

  #step(by) {
    const { round, at } = this.place;
    if (at + by < 0) return this.#go(round - 1, LAST);
    return at + by < this.shown.frames.length ? this.#go(round, at + by) : this.#go(round + 1, 0);
  }

  async #go(round, at) {
    if (round < 1) return;
    if (round > this.shown.rounds) [round, at] = [this.shown.rounds, LAST];
    try {
      if (round !== this.place.round) await this.load(round);
    } catch (error) {
      this.#stop();
      return complain(error);
    }
    this.place.at = Math.min(at, this.shown.frames.length - 1);
    if (!this.#isClosed) this.draw();
  }

  draw() {
    const { round, at } = this.place;
    const { frames, rounds } = this.shown;
    const { scene, action, adviser, choices } = frames[at];
    drawScene(scene);
    drawLog([...frames.slice(0, at + 1).flatMap((frame) => frame.scene.news), ...scene.verdict]);
    if (adviser) {
      const mover = scene.seats[scene.to_move].name;
      const rows = choices.map((choice) => choiceNode(choice, choice.action === action));
      drawAdvice(`${mover} to move`, rows, `Probabilities: ${adviser}`);
    } else {
      drawAdvice(null);
    }
    byId("round").textContent = `Round ${round} of ${rounds}`;
    byId("prompt").replaceChildren(withCards(scene.news.join(" ")));
    Object.assign(byId("position"), { max: frames.length - 1, value: at });
    byId("back").disabled = byId("earlier-round").disabled = round === 1 && at === 0;
    byId("forward").disabled = byId("later-round").disabled = byId("run").disabled = this.#isAtEnd;
    this.remember(this.place);
  }
}
