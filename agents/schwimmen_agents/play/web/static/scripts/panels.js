// The side panel and the text of the rules.

import { labels, withCards } from "./cards.js";
import { byId, element, flag, percent } from "./dom.js";

const COST = "Judged by what you could know. 0.10 is about one more lost round in ten.";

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

export const probabilityText = (move) => `${move.words} ${percent(move.probability)}`;

export function probabilityNode(move, isPlayed = false) {
  return flag(bar("li.choice", move.words, percent(move.probability), move.probability), { played: isPlayed });
}

/** For a card or button: the least cost among the moves that it leads to. */
export function costLabel(hints) {
  const cost = Math.min(...hints.map((hint) => hint.cost));
  return hints.length > 0 && (cost ? `−${cost.toFixed(2)}` : "best");
}

/** Each move opens to show its reason. The first is open, and the one that was `played`. */
export function drawHints(coach, hints, played = null) {
  const rows = hints.map(({ action, words, cost, reason }, rank) => {
    const row = cost ? costNode("summary", words, cost) : bar("summary.choice", words, rank ? "as good" : "best", 1);
    flag(row, { played: action === played });
    return element("li", {}, element("details", { open: rank === 0 || action === played }, row, element("p", {}, withCards(reason))));
  });
  const remark = `Open a move to see why.${played === null ? "" : " The framed move was played."}`;
  drawAdvice(`Coach: ${coach}`, rows, remark, `Coach: ${hints[0].words}`);
}

export function drawReview(moves) {
  if (!moves.length) drawAdvice("Your round", [], "No move of yours had a clear cost.", "Coach: no costly move");
  else drawAdvice("What your moves cost", moves.map(costlyMoveNode), COST, `Coach: ${moves.length} of your moves had a cost`);
}

function costlyMoveNode({ hand, table, yours, best, cost, reason }) {
  const position = table.length ? `${labels(hand)}, table ${labels(table)}` : `${labels(hand)}, as dealer`;
  const both = element("ol", {}, costNode("li", `You: ${yours}`, cost), bar("li.choice", `Best: ${best}`, "", 1));
  return element("li.difference", {}, element("p", {}, withCards(position)), both, element("p", {}, withCards(reason)));
}

const costNode = (tag, words, cost) => bar(`${tag}.choice.costly`, words, `cost ${cost.toFixed(2)}`, cost);

function bar(tag, words, figure, share) {
  const row = element(tag, {}, withCards(words), element("span", {}, figure));
  row.style.setProperty("--share", `${100 * share}%`);
  return row;
}
