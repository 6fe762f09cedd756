// A person's game. The server moves one step for each request, and this page sets the pace.

import { withCards } from "./cards.js";
import { Coach } from "./coach.js";
import { byId, element, flag, pause } from "./dom.js";
import { drawScene } from "./felt.js";
import { keep } from "./kept.js";
import { keepingFocus } from "./keyboard.js";
import { costLabel, drawAdvice, drawLog, drawRules } from "./panels.js";
import { api, complain, GONE, say, STALE } from "./server.js";

const [SWAP_ALL, PASS, KNOCK] = [9, 10, 11];
const PAUSE = 1100;

const BUTTONS = {
  dealers_choice: [[PASS, "Keep", "k"], [SWAP_ALL, "Take the middle", "t"]],
  turn: [[SWAP_ALL, "Swap all", "a"], [PASS, "Pass", "p"], [KNOCK, "Knock", "k"]],
  knock_decision: [[PASS, "Play on", "p"], [KNOCK, "Knock", "k"]],
};

export class Playing {
  #selected = null;
  #isBusy = false;
  #drawnStep = null;

  /** `page` has the ways out of the game: `reopen`, `again` and `review`. */
  constructor(key, signal, page) {
    Object.assign(this, { key, signal, page, path: `games/${key}` });
    this.coach = new Coach(key, signal, { redraw: () => this.#drawCoach(), restore: page.reopen });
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
    this.#drawTable();
  }

  draw() {
    this.#drawCoach();
    this.#drawTable();
  }

  #drawTable() {
    const { scene, log, step, waiting_for } = this.state;
    const finished = scene.verdict.length ? scene.round : scene.round - 1;
    keepingFocus(step === this.#drawnStep, () => {
      drawLog([...log, ...scene.verdict]);
      const href = `#watch=${this.key}&round=${finished}&move=last`;
      Object.assign(byId("last-round"), { hidden: !finished, href, textContent: `Review round ${finished}` });
      byId("save").disabled = !this.record;
      byId("round").textContent = `Round ${scene.round}`;
      byId("prompt").replaceChildren(withCards(this.#prompt()));
      byId("actions").replaceChildren(...this.#buttons());
      drawScene(scene, this.#cardControls());
      this.#fillBadges();
    });
    this.#drawnStep = step;
    Object.assign(document.body.dataset, { step, waitingFor: waiting_for });
  }

  #drawCoach() {
    const { scene, move, waiting_for, coach } = this.state;
    if (!byId("coach").checked) drawAdvice(null);
    else if (waiting_for === "player") drawAdvice(`Coach: ${coach}`, [], "Its advice comes with your turn.", "Coach: wait for your turn");
    else this.coach.draw(scene, move);
    this.#fillBadges();
  }

  /** In place: a control that was drawn anew when the hints came would lose a click that is under way. */
  #fillBadges() {
    const hints = byId("coach").checked ? this.coach.hints(this.state.scene) : [];
    for (const node of document.querySelectorAll(".badge")) {
      node.textContent = costLabel(hints.filter(({ action }) => node.actions.includes(action))) || "";
      flag(node, { best: node.textContent === "best" });
    }
  }

  #cardControls() {
    const { scene, waiting_for } = this.state;
    const controls = new Map();
    if (waiting_for !== "person" || scene.phase !== "turn") return controls;
    const chosen = this.#selected;
    scene.seats[scene.viewer].cards.forEach((card, slot) => {
      const whileFree = chosen === null && { key: `${slot + 1}`, badge: badge(3 * slot, 3 * slot + 1, 3 * slot + 2) };
      controls.set(card, { onclick: () => this.select(slot), pressed: slot === chosen, ...whileFree });
    });
    if (chosen === null) return controls;
    scene.table.forEach((card, slot) => {
      const swap = 3 * chosen + slot;
      controls.set(card, { onclick: () => this.#act("move", { action: swap }), pressed: false, key: `${slot + 1}`, badge: badge(swap) });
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
    const { scene, waiting_for, legal, turn_actions } = this.state;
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
      const node = button(`action-${action}`, label, key, play, badge(action));
      node.disabled = !legal.includes(action);
      return node;
    });
  }
}

function statusOf({ scene, waiting_for }) {
  if (waiting_for !== "nothing") return `Round ${scene.round}, unfinished`;
  const own = scene.seats[scene.viewer];
  return (scene.is_match ? own.wins : !own.loses) ? "You won" : "You lost";
}

/** For the coach's word on the actions that a card or button leads to. */
const badge = (...actions) => Object.assign(element("span.badge"), { actions });

function button(id, label, key, act, badge) {
  // The second half of a double click would land on the button that has taken this one's place.
  const onclick = (event) => event.detail < 2 && act();
  const shortcut = element("kbd", { "aria-hidden": "true" }, key === "Enter" ? "Enter" : key.toUpperCase());
  const node = element("button", { id, onclick, "data-key": key }, label, badge, shortcut);
  return flag(node, { primary: id === "deal" || id === "again" });
}
