// Cards, as pictures and within sentences. A card is its id, or null if it lies face down.

import { element, flag } from "./dom.js";

const RANKS = ["7", "8", "9", "10", "J", "Q", "K", "A"];
const RANK_NAMES = { J: "jack", Q: "queen", K: "king", A: "ace" };
const SUITS = "♣♠♥♦";
const SUIT_NAMES = ["clubs", "spades", "hearts", "diamonds"];
const SVG = "http://www.w3.org/2000/svg";

function shape(id, className = "") {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", className);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#${id}`);
  return svg;
}

/** With `control` ({onclick, pressed, key, badge}) the card is a button. */
export function cardNode(card, control) {
  if (card === null) return element("div.card.back", { role: "img", "aria-label": "face-down card" });
  const [suit, rank] = [card >> 3, RANKS[card & 7]];
  const isCourt = "JQK".includes(rank);
  const attributes = control
    ? { onclick: control.onclick, "aria-pressed": String(control.pressed), "data-key": control.key }
    : { role: "img" };
  const node = element(
    control ? "button.card" : "div.card",
    { ...attributes, id: `card-${card}`, "aria-label": `${RANK_NAMES[rank] ?? rank} of ${SUIT_NAMES[suit]}` },
    element("b", {}, rank),
    shape(`suit-${suit}`, "corner"),
    isCourt && shape(`crown-${rank}`, "crown"),
    shape(`suit-${suit}`, "pip"),
    control?.key && element("kbd", {}, control.key),
    control?.badge,
  );
  return flag(node, { red: suit >= 2, court: isCourt, ace: rank === "A" });
}

export const labels = (cards) => cards.map((card) => RANKS[card & 7] + SUITS[card >> 3]).join(" ");

/** A sentence with its cards in colour. The suits are drawn, since phones turn the characters into emoji. */
export function withCards(text) {
  const pieces = text.split(/((?:10|[789JQKA])?[♣♠♥♦])/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const suit = SUITS.indexOf(piece.at(-1));
    const spoken = element("span.unseen", {}, piece.at(-1));
    return flag(element("span.label", {}, piece.slice(0, -1), shape(`suit-${suit}`), spoken), { red: suit >= 2 });
  });
  return element("span", {}, pieces);
}
