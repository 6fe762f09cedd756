// A person's game. The server moves one step for each request, and this page sets the pace.

import { withCards } from "./cards.js";
import { api, byId, complain, element, flag, offerDownload, percent } from "./dom.js";
import { drawScene } from "./felt.js";
import { choiceNode, differenceNode, drawAdvice, drawLog, drawRules } from "./panels.js";

const [SWAP_ALL, PASS, KNOCK] = [9, 10, 11];
const PAUSE = 1100;
const STALE = 409;

const BUTTONS = {
  dealers_choice: [[PASS, "Keep", "k"], [SWAP_ALL, "Take the middle", "t"]],
  turn: [[SWAP_ALL, "Swap all", "a"], [PASS, "Pass", "p"], [KNOCK, "Knock", "k"]],
  knock_decision: [[PASS, "Play on", "p"], [KNOCK, "Knock", "k"]],
};

export class Playing {
  #selected = null;
  #isBusy = false;
  #isClosed = false;
  #timer;

  /** `page` has the coach's name, and the ways out of a finished game. */
  constructor(key, page) {
    this.path = `games/${key}`;
    this.page = page;
  }

  async load() {
    this.state = await api(this.path);
  }

  start() {
    this.#show(this.state);
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  #show(state) {
    if (this.#isClosed) return;
    this.state = state;
    this.#selected = null;
    this.draw();
    drawRules(state.rules);
    clearTimeout(this.#timer);
    if (state.waiting_for === "player") this.#timer = setTimeout(() => this.#send("advance"), PAUSE);
  }

  async #send(route, body = {}) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      this.#show(await api(`${this.path}/${route}`, { step: this.state.step, ...body }));
    } catch (error) {
      complain(error);
      if (error.status === STALE) await api(this.path).then((state) => this.#show(state), complain);
    } finally {
      this.#isBusy = false;
    }
  }

  select(slot) {
    this.#selected = slot === this.#selected ? null : slot;
    this.draw();
  }

  draw() {
    const { scene, log, step, waiting_for, finished_rounds } = this.state;
    const focused = document.activeElement.id;
    drawScene(scene, this.#cardControls());
    drawLog([...log, ...scene.verdict]);
    this.#drawCoach();
    offerDownload(finished_rounds > 0 && `${this.path}/record`);
    byId("round").textContent = `Round ${scene.round}`;
    byId("prompt").replaceChildren(withCards(this.#prompt()));
    byId("actions").replaceChildren(...this.#buttons());
    Object.assign(document.body.dataset, { step, waitingFor: waiting_for });
    if (focused) byId(focused)?.focus({ preventScroll: true });
  }

  #odds(isCounted) {
    const counted = this.state.choices.filter(({ action }) => isCounted(action));
    return byId("coach").checked && counted.length > 0 && percent(counted.reduce((sum, one) => sum + one.probability, 0));
  }

  #cardControls() {
    const { scene, waiting_for } = this.state;
    const controls = new Map();
    if (waiting_for !== "person" || scene.phase !== "turn") return controls;
    const chosen = this.#selected;
    scene.seats[scene.viewer].cards.forEach((card, slot) => {
      const odds = chosen === null && this.#odds((action) => Math.floor(action / 3) === slot);
      controls.set(card, { onclick: () => this.select(slot), pressed: slot === chosen, key: chosen === null && `${slot + 1}`, odds });
    });
    if (chosen === null) return controls;
    scene.table.forEach((card, slot) => {
      const swap = 3 * chosen + slot;
      const odds = this.#odds((action) => action === swap);
      controls.set(card, { onclick: () => this.#send("move", { action: swap }), pressed: false, key: `${slot + 1}`, odds });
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
    const { scene, waiting_for, choices } = this.state;
    if (waiting_for === "nothing") {
      const review = button("review", "Watch it again", "w", () => this.page.review(this.path));
      return [review, button("again", "Play again", "Enter", this.page.again)];
    }
    const isOut = !scene.seats[scene.viewer].in_play;
    const skip = isOut ? [button("skip", "Skip to the end", "e", () => this.#send("advance", { to_the_end: true }))] : [];
    if (waiting_for === "deal") return [...skip, button("deal", "Next round", "Enter", () => this.#send("advance"))];
    if (isOut) return skip;
    return BUTTONS[waiting_for === "person" ? scene.phase : "turn"].map(([action, label, key]) => {
      const play = () => this.#send("move", { action });
      const node = button(`action-${action}`, label, key, play, this.#odds((other) => other === action));
      node.disabled = !choices.some((choice) => choice.action === action);
      return node;
    });
  }

  #drawCoach() {
    const { scene, choices, differences } = this.state;
    const coach = this.page.coach;
    if (!byId("coach").checked) drawAdvice(null);
    else if (choices.length) drawAdvice(`${coach} would play`, choices.map((choice) => choiceNode(choice)));
    else if (!scene.verdict.length) drawAdvice(`Coach: ${coach}`, [], "Its advice comes with your turn.");
    else if (differences.length) drawAdvice(`Where ${coach} differs`, differences.map(differenceNode));
    else drawAdvice(`Coach: ${coach}`, [], "No move of yours differed from its first choice in this round.");
  }
}

function button(id, label, key, act, odds) {
  // The second half of a double click would land on the button that has taken this one's place.
  const onclick = (event) => event.detail < 2 && act();
  const hint = element("kbd", { "aria-hidden": "true" }, key === "Enter" ? "Enter" : key.toUpperCase());
  const node = element("button", { id, onclick, "data-key": key }, label, odds && element("small", {}, odds), hint);
  return flag(node, { primary: key === "Enter" });
}
