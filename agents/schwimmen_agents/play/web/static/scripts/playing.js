// A person's game. The server moves one step for each request, and this page sets the pace.

import { withCards } from "./cards.js";
import { byId, element, flag, pause, percent } from "./dom.js";
import { drawScene } from "./felt.js";
import { keep } from "./kept.js";
import { keepingFocus } from "./keyboard.js";
import { hintNode, hintText, costlyMoveNode, drawAdvice, drawLog, drawRules } from "./panels.js";
import { api, complain, GONE, say, STALE } from "./server.js";

const [SWAP_ALL, PASS, KNOCK] = [9, 10, 11];
const PAUSE = 1100;
const COST = "Judged by what you could know. 0.10 is about one more lost round in ten.";

const BUTTONS = {
  dealers_choice: [[PASS, "Keep", "k"], [SWAP_ALL, "Take the middle", "t"]],
  turn: [[SWAP_ALL, "Swap all", "a"], [PASS, "Pass", "p"], [KNOCK, "Knock", "k"]],
  knock_decision: [[PASS, "Play on", "p"], [KNOCK, "Knock", "k"]],
};

export class Playing {
  #selected = null;
  #isBusy = false;
  #drawnStep = null;
  #review = null;

  /** `page` has the ways out of the game: `reopen`, `again` and `review`. */
  constructor(key, signal, page) {
    Object.assign(this, { key, signal, page, path: `games/${key}` });
  }

  get record() {
    return this.state.record;
  }

  show(state) {
    const { scene, table, record, waiting_for } = (this.state = state);
    const [title, status] = [scene.seats.map((seat) => seat.name).join(", "), statusOf(state)];
    keep(this.key, { mode: "play", table, record, title, status, isOver: waiting_for === "nothing" });
    this.#selected = null;
    drawRules(state.rules);
    this.draw();
    if (waiting_for === "player") pause(PAUSE).then(() => state === this.state && this.#send("advance"));
  }

  /** The person's own doing. */
  #act(route, body) {
    if (this.#isBusy || this.signal.aborted) return;
    say(null);
    keep(this.key, { isBegun: true });
    this.#send(route, body);
  }

  async #send(route, body = {}) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      const sent = api(`${this.path}/${route}`, this.signal, { step: this.state.step, ...body });
      this.show(await sent.catch((error) => (error.status === STALE ? api(this.path, this.signal) : Promise.reject(error))));
    } catch (error) {
      if (error.status === GONE) this.page.reopen();
      else complain(error, () => this.#send(route, body));
    } finally {
      this.#isBusy = false;
    }
  }

  select(slot) {
    this.#selected = slot === this.#selected ? null : slot;
    this.draw();
  }

  draw() {
    const { scene, log, step, waiting_for } = this.state;
    keepingFocus(step === this.#drawnStep, () => {
      drawLog([...log, ...scene.verdict]);
      this.#drawCoach();
      byId("save").disabled = !this.record;
      byId("round").textContent = `Round ${scene.round}`;
      byId("prompt").replaceChildren(withCards(this.#prompt()));
      byId("actions").replaceChildren(...this.#buttons());
      drawScene(scene, this.#cardControls());
    });
    this.#drawnStep = step;
    Object.assign(document.body.dataset, { step, waitingFor: waiting_for });
  }

  #probability(isCounted) {
    const counted = this.state.hints.filter(({ action }) => isCounted(action));
    return byId("coach").checked && counted.length > 0 && percent(counted.reduce((sum, one) => sum + one.probability, 0));
  }

  #cardControls() {
    const { scene, waiting_for } = this.state;
    const controls = new Map();
    if (waiting_for !== "person" || scene.phase !== "turn") return controls;
    const chosen = this.#selected;
    scene.seats[scene.viewer].cards.forEach((card, slot) => {
      const probability = chosen === null && this.#probability((action) => Math.floor(action / 3) === slot);
      controls.set(card, { onclick: () => this.select(slot), pressed: slot === chosen, key: chosen === null && `${slot + 1}`, probability });
    });
    if (chosen === null) return controls;
    scene.table.forEach((card, slot) => {
      const swap = 3 * chosen + slot;
      const probability = this.#probability((action) => action === swap);
      controls.set(card, { onclick: () => this.#act("move", { action: swap }), pressed: false, key: `${slot + 1}`, probability });
    });
    return controls;
  }

  #prompt() {
    const { scene, waiting_for } = this.state;
    const news = scene.news.join(" ");
    if (waiting_for !== "person") return news;
    if (scene.phase === "dealers_choice") return "You deal. Keep your hand, or take the middle unseen?";
    if (scene.phase === "knock_decision") return `${news} Knock now?`;
    if (this.#selected !== null) return "Now pick the card to take from the table.";
    const turn = scene.seats.some((seat) => seat.knocked) ? "Your last turn" : "Your turn";
    return `${news} ${turn}: pick one of your cards to swap.`;
  }

  #buttons() {
    const { scene, waiting_for, hints, turn_actions } = this.state;
    if (waiting_for === "nothing") {
      return [button("review", "Watch it again", "w", this.page.review), button("again", "Play again", "g", this.page.again)];
    }
    const isOut = !scene.seats[scene.viewer].in_play;
    const skip = isOut ? [button("skip", "Skip to the end", "e", () => this.#act("advance", { to_the_end: true }))] : [];
    if (waiting_for === "deal") return [...skip, button("deal", "Next round", "Enter", () => this.#act("advance"))];
    if (isOut) return skip;
    const phase = waiting_for === "person" ? scene.phase : "turn";
    return BUTTONS[phase].filter(([action]) => phase !== "turn" || turn_actions.includes(action)).map(([action, label, key]) => {
      const play = () => this.#act("move", { action });
      const node = button(`action-${action}`, label, key, play, this.#probability((other) => other === action));
      node.disabled = !hints.some((hint) => hint.action === action);
      return node;
    });
  }

  #drawCoach() {
    const { scene, hints, coach } = this.state;
    if (!byId("coach").checked) drawAdvice(null);
    else if (hints.length) drawAdvice(`${coach} would play`, hints.map((hint) => hintNode(hint)), null, `Coach: ${hintText(hints[0])}`);
    else if (!scene.verdict.length) drawAdvice(`Coach: ${coach}`, [], "Its advice comes with your turn.", "Coach: wait for your turn");
    else this.#drawReview();
  }

  /** It takes the server a moment, so it is asked for only when it is shown. */
  #drawReview() {
    const { round } = this.state.scene;
    if (this.#review?.round !== round) {
      const review = (this.#review = { round });
      api(`${this.path}/review`, this.signal)
        .then(({ moves }) => Object.assign(review, { moves }), (error) => Object.assign(review, { error }))
        .then(() => this.signal.aborted || this.#drawCoach());
    }
    const { moves, error } = this.#review;
    if (!moves) drawAdvice("Your round", [], error ? `No review: ${error.message}` : "The coach is going over your moves…");
    else if (!moves.length) drawAdvice("Your round", [], "No move of yours had a clear cost.", "Coach: no costly move");
    else drawAdvice("What your moves cost", moves.map(costlyMoveNode), COST, `Coach: ${moves.length} of your moves had a cost`);
  }
}

function statusOf({ scene, waiting_for }) {
  if (waiting_for !== "nothing") return `Round ${scene.round}, unfinished`;
  const own = scene.seats[scene.viewer];
  return (scene.is_match ? own.wins : !own.loses) ? "You won" : "You lost";
}

function button(id, label, key, act, probability) {
  // The second half of a double click would land on the button that has taken this one's place.
  const onclick = (event) => event.detail < 2 && act();
  const shortcut = element("kbd", { "aria-hidden": "true" }, key === "Enter" ? "Enter" : key.toUpperCase());
  const node = element("button", { id, onclick, "data-key": key }, label, probability && element("small", {}, probability), shortcut);
  return flag(node, { primary: id === "deal" || id === "again" });
}
