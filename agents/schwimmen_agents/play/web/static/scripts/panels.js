// The side panel and the text of the rules.

import { labels, withCards } from "./cards.js";
import { byId, element, flag, percent } from "./dom.js";

export function drawLog(lines) {
  byId("log").replaceChildren(...lines.map((line) => element("li", {}, withCards(line))).reverse());
}

/** By their headings, with their name under `Rules`. */
export function drawRules(rules) {
  const rows = Object.entries(rules ?? {}).map(([term, text]) => [element("dt", {}, term), element("dd", {}, withCards(text))]);
  byId("rules-text").replaceChildren(...rows.flat());
  byId("rules-name").textContent = rules?.Rules.includes("=") ? "house rules" : (rules?.Rules ?? "");
  byId("open-rules").disabled = !rules;
}

/** Without a heading the panel is hidden. Where it lies below the screen, a button with its `gist` leads to it. */
export function drawAdvice(heading, rows = [], remark = null, gist = remark) {
  const parts = [element("h2", {}, heading), remark && element("p", {}, remark), element("ol", {}, rows)];
  byId("advice").replaceChildren(...parts.filter(Boolean));
  byId("advice").hidden = byId("peek").hidden = !heading;
  byId("peek").replaceChildren(withCards(gist ?? ""));
}

export const hintText = (hint) => `${hint.words} ${percent(hint.probability)}`;

export function hintNode(hint, isPlayed = false) {
  const row = element("li.choice", {}, withCards(hint.words), element("span", {}, percent(hint.probability)));
  row.style.setProperty("--share", `${100 * hint.probability}%`);
  return flag(row, { played: isPlayed });
}

export function costlyMoveNode({ hand, table, yours, best, cost }) {
  const position = table.length ? `${labels(hand)}, table ${labels(table)}` : `${labels(hand)}, as dealer`;
  const played = element("li.choice.costly", {}, withCards(`You: ${yours}`), element("span", {}, `cost ${cost.toFixed(2)}`));
  played.style.setProperty("--share", `${100 * cost}%`);
  const both = element("ol", {}, played, element("li.choice", {}, withCards(`Best: ${best}`)));
  return element("li.difference", {}, element("p", {}, withCards(position)), both);
}
