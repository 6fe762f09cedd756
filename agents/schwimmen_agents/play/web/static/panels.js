// The side panel and the text of the rules.

import { labels, withCards } from "./cards.js";
import { byId, element, flag, percent } from "./dom.js";

export function drawLog(lines) {
  byId("log").replaceChildren(...lines.map((line) => element("li", {}, withCards(line))).reverse());
}

export function drawRules(rules) {
  const rows = Object.entries(rules).map(([term, text]) => [element("dt", {}, term), element("dd", {}, withCards(text))]);
  byId("rules-text").replaceChildren(...rows.flat());
}

/** A heading over a list or a sentence. Without a heading the panel is hidden. */
export function drawAdvice(heading, content) {
  byId("advice").hidden = !heading;
  const body = typeof content === "string" ? element("p", {}, content) : element("ol", {}, content);
  byId("advice").replaceChildren(element("h2", {}, heading), body);
}

export function choiceNode(choice, isPlayed = false, prefix = "") {
  const row = element("li.choice", {}, withCards(prefix + choice.words), element("span", {}, percent(choice.probability)));
  row.style.setProperty("--share", `${100 * choice.probability}%`);
  return flag(row, { played: isPlayed });
}

export function differenceNode({ hand, table, yours, coachs }) {
  const position = table.length ? `${labels(hand)}, table ${labels(table)}` : `${labels(hand)}, as dealer`;
  const both = element("ol", {}, choiceNode(yours, true, "You: "), choiceNode(coachs, false, "Coach: "));
  return element("li.difference", {}, element("p", {}, withCards(position)), both);
}
