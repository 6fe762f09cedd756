// Draws a scene on the felt, and lets each card fly from where it lay before.

import { cardNode, labels, withCards } from "./cards.js";
import { byId, element, flag } from "./dom.js";

const FLIGHT = { duration: 480, easing: "cubic-bezier(.3, .1, .2, 1)" };

const [SMALLEST, SHRINK] = [0.4, 0.04];

let drawn = null;
let scale = 1;

/** Shrinks the cards until all fits the screen; if nothing helps, the page scrolls. They grow again only `afresh`. */
export function fitStage(afresh) {
  const stage = byId("stage");
  const room = parseFloat(getComputedStyle(stage).minHeight) + 1;
  for (scale = afresh ? 1 : scale; ; scale -= SHRINK) {
    byId("felt").style.setProperty("--scale", scale);
    if (stage.offsetHeight <= room || scale - SHRINK < SMALLEST) return;
  }
}

export function drawMessage(title, text) {
  drawn = null;
  byId("felt").replaceChildren(verdictNode(title, [text]));
}

/** Call it last, since the felt gets the room that the rest leaves. `controls` maps a card to what makes it a button. */
export function drawScene(scene, controls = new Map()) {
  const felt = byId("felt");
  const before = new Map([...felt.querySelectorAll(".card[id]")].map((card) => [card.id, card.getBoundingClientRect()]));
  const count = scene.seats.length;
  const [own, ...others] = scene.seats.map((_, offset) => {
    const node = seatNode(scene, ((scene.viewer ?? 0) + offset) % count, controls);
    if (offset) node.style.order = offset;
    return node;
  });
  const aside = (count >= 4) + (count >= 7);
  flag(felt, { crowded: count >= 4 }).replaceChildren(
    flag(own, { own: true }),
    middleNode(scene, controls),
    element("div.left", {}, others.slice(0, aside)),
    element("div.top", {}, others.slice(aside, others.length - aside)),
    element("div.right", {}, others.slice(others.length - aside)),
  );
  fitStage(scene.round !== drawn?.round || count !== drawn.seats.length || drawn.verdict.length > scene.verdict.length);
  if (scene !== drawn && !matchMedia("(prefers-reduced-motion: reduce)").matches) animate(scene, before);
  drawn = scene;
}

function animate(scene, before) {
  const isSameRound = drawn?.round === scene.round;
  for (const card of byId("felt").querySelectorAll(".card[id]")) {
    const wasHidden = scene.last_move?.laid.some((laid) => card.id === `card-${laid}`);
    const source = wasHidden && byId(`seat-${scene.last_move.seat}`).querySelector(".card");
    const from = isSameRound && (before.get(card.id) ?? (source && source.getBoundingClientRect()));
    if (!from) {
      card.animate({ transform: ["scaleX(0)", "none"] }, { duration: 260, easing: "ease-out" });
      continue;
    }
    const to = card.getBoundingClientRect();
    const [x, y] = [from.x + from.width / 2 - to.x - to.width / 2, from.y + from.height / 2 - to.y - to.height / 2];
    card.animate({ transform: [`translate(${x}px, ${y}px) scale(${from.width / to.width})`, "none"], zIndex: [2, 2] }, FLIGHT);
  }
}

function cardsNode(cards, controls, moved = []) {
  const nodes = cards.map((card) => flag(cardNode(card, controls.get(card)), { moved: moved.includes(card) }));
  return element("div.cards", {}, nodes);
}

function seatNode(scene, index, controls) {
  const seat = scene.seats[index];
  const note = seat.wins ? "wins" : seat.loses ? "loses" : seat.knocked ? "knocked" : seat.last_move;
  const plate = element(
    "div.plate",
    {},
    seat.is_dealer && element("span.dealer", { role: "img", "aria-label": "dealer", title: "Dealer" }, "D"),
    element("span.score", {}, seat.score),
    element("span.name", {}, seat.name),
    element("p", {}, scene.is_match && tokensNode(seat), element("span.note", {}, withCards(note))),
  );
  const node = element("div.seat", { id: `seat-${index}` }, cardsNode(seat.cards, controls), plate);
  const { knocked, loses, wins } = seat;
  return flag(node, { knocked, loses, wins, out: !seat.cards.length, "to-move": index === scene.to_move });
}

function tokensNode(seat) {
  if (!seat.tokens) return element("span.tokens", {}, seat.in_play ? element("span", {}, "swimming") : element("span.gone", {}, "out"));
  const chips = Array.from({ length: seat.tokens }, () => element("i"));
  return element("span.tokens", { role: "img", "aria-label": `tokens: ${seat.tokens}` }, chips);
}

function verdictNode(title, lines) {
  return element("div.middle", {}, element("div.verdict", {}, element("h2", {}, title), element("p", {}, lines.join(" "))));
}

function middleNode(scene, controls) {
  if (scene.verdict.length) {
    const winner = scene.seats.find((seat) => seat.wins);
    const [title, ...lines] = winner ? [`${winner.name} won`, ...scene.verdict.slice(0, -1)] : ["Showdown", ...scene.verdict];
    return verdictNode(title, lines);
  }
  const stock = flag(element("div.stock", {}, cardNode(null), `stock ${scene.stock}`), { empty: !scene.stock });
  const facts = [
    scene.passes > 0 && `${scene.passes} passed in a row`,
    scene.gone.length > 0 && `gone: ${labels(scene.gone)}`,
  ];
  return element(
    "div.middle",
    {},
    element("div.pool", {}, stock, cardsNode(scene.table, controls, scene.last_move?.laid)),
    element("p.facts", {}, withCards(facts.filter(Boolean).join(" · "))),
  );
}
