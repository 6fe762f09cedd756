// The coach's panel for a person's game. An answer takes the server a moment, and nothing waits for it.

import { fitStage } from "./felt.js";
import { drawAdvice, drawHints, drawReview } from "./panels.js";
import { api, GONE } from "./server.js";

export class Coach {
  /** By scene, so that an answer can be shown only with the position that it is for. */
  #answers = new WeakMap();
  #isAsking = false;

  /** `redraw` is called when an answer has come, and `restore` if the server has lost the game. */
  constructor(key, signal, { redraw, restore }) {
    Object.assign(this, { path: `games/${encodeURIComponent(key)}`, signal, redraw, restore });
  }

  /** The hints, or none while they are on their way. */
  hints(scene) {
    return (!scene.verdict.length && this.#answers.get(scene)?.moves) || [];
  }

  /** The review at a showdown, or else the hints for the person's decision after `move` moves. */
  draw(scene, move, played = null) {
    const isReview = scene.verdict.length > 0;
    const { coach, moves, error } = this.#answers.get(scene) ?? {};
    if (moves) return isReview ? drawReview(moves) : drawHints(coach, playedSecond(moves, played), played);
    if (error) return drawAdvice("Coach", [], `No advice: ${error.message}`, "Coach: no advice");
    drawAdvice("Coach", [], isReview ? "The coach is going over your moves…" : "The coach is thinking…", "Coach: thinking…");
    this.#ask(scene, `${this.path}/${isReview ? "review?" : `hints?move=${move}&`}round=${scene.round}`);
  }

  /** One question at a time, so that positions which were passed quickly do not queue up on the server. */
  async #ask(scene, path) {
    if (this.#isAsking) return;
    this.#isAsking = true;
    const ask = () => api(path, this.signal);
    const answer = ask().catch((error) => (error.status === GONE ? this.restore().then(ask) : Promise.reject(error)));
    this.#answers.set(scene, await answer.catch((error) => ({ error })));
    this.#isAsking = false;
    if (this.signal.aborted) return;
    this.redraw();
    fitStage(false);
  }
}

/** Next to the best move, and not out of sight at the end of the list. */
function playedSecond([best, ...others], played) {
  return [best, ...others.sort((one, other) => (other.action === played) - (one.action === played))];
}
