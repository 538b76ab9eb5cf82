// The explorer's answers, as sentences and rows.

import { element } from "reportgen/dom.js";
import { outcomeAt } from "./explorer-search.js";

/** @import { Best, TunableRun } from "./explorer-search.js" */
/** @import { Settings } from "./explorer-settings.js" */

/**
 * @param {number} value
 * @param {Intl.NumberFormatOptions} options
 */
export function formatNumber(value, options) {
  return Number.isFinite(value) ? value.toLocaleString("en", options) : "undefined";
}

/** @param {number} value */
function formatRate(value) {
  return formatNumber(value, { minimumFractionDigits: 3, maximumFractionDigits: 3 });
}

/** @param {number} value */
export function formatCost(value) {
  return formatNumber(value, { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
}

/**
 * @param {TunableRun} run
 * @param {number} [threshold]
 */
export function describeRule(run, threshold) {
  if (threshold === undefined) return "its own predictions";
  return `flag ${run.curve.flags_below ? "below" : "from"} ${threshold}`;
}

/**
 * Write the config's line. The config has no key for the class's share, so a typed one is worked into the costs.
 * @param {string} key
 * @param {Settings} settings
 * @param {import("reportgen/types.js").Counts} counts
 */
export function describeCosts(key, { fpCost, fnCost, prevalence }, { tp, fp, fn, tn }) {
  if (prevalence === null) return `costs: {${key}: {fp: ${fpCost}, fn: ${fnCost}}}`;
  const measured = (tp + fn) / (tp + fp + fn + tn);
  const rounded = (value) => Number(value.toPrecision(6));
  const costs = `fp: ${rounded((fpCost * (1 - prevalence)) / (1 - measured))}, fn: ${rounded((fnCost * prevalence) / measured)}`;
  return `costs: {${key}: {${costs}}}  # yours, scaled to a share of ${rounded(100 * prevalence)}%`;
}

/**
 * @param {Best[]} ranking
 * @param {Settings} settings
 */
export function describeWinner([winner, ...others], settings) {
  const isByCost = settings.order === "cost";
  const title = isByCost ? "Cheapest" : "Best F-beta";
  const figure = isByCost ? `${formatCost(winner.cost)} per case` : formatRate(winner.fBeta);
  const how = winner.threshold === undefined ? "as it stands" : `at threshold ${winner.threshold}`;
  const sentences = [`${title}: “${winner.run.name}” ${how}, with ${figure}.`];
  const equals = others.filter((other) => other.merit === winner.merit).length;
  if (equals) sentences.push(`${equals} more can match it.`);
  const flagged = winner.tp + winner.fp;
  const unflagged = winner.fn + winner.tn;
  if (!flagged || !unflagged) sentences.push(`That flags ${flagged ? "everything" : "nothing"}, which needs no model.`);
  return sentences.join(" ");
}

/**
 * @param {number | undefined} value
 * @param {string} text
 * @param {string} [className]
 */
function numberCell(value, text, className = "") {
  const cell = element("td", { className }, text);
  if (Number.isFinite(value)) cell.dataset.value = String(value);
  return cell;
}

/**
 * @param {Best} best
 * @param {Settings} settings
 */
export function outcomeRow({ run, threshold, precision, recall, fBeta, cost }, settings) {
  const costNow = run.present && outcomeAt(run.present, settings).cost;
  const name = element("span", { className: "run", style: `--run: var(--run-${run.colour})` }, run.name);
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, name),
    numberCell(threshold, String(threshold ?? "its own")),
    numberCell(precision, formatRate(precision), "extra"),
    numberCell(recall, formatRate(recall), "extra"),
    numberCell(fBeta, formatRate(fBeta)),
    numberCell(cost, formatCost(cost)),
    numberCell(costNow, run.present ? formatCost(costNow) : "none", "extra"),
  );
}
