// Two runs side by side: each figure's difference, and the settings that differ.

import { element } from "./dom.js";
import { textOf } from "./run-filter.js";

/**
 * @typedef {object} Side
 * @property {string} name
 * @property {(number | null)[]} figures One for each measure.
 * @property {Record<string, unknown>} params
 */

/** @import { Measure } from "./types.js" */

const MOST_UNFOLDED = 6;
const MOST_PLACES = 8;

/**
 * Write a number to so many decimals, or without them to three digits. One that is not 0 never shows as 0.
 * @param {number | null} value
 * @param {number | null} places
 * @param {"auto" | "exceptZero"} [signDisplay]
 */
export function writeNumber(value, places, signDisplay = "auto") {
  if (value === null) return "–";
  const showsAsZero = value !== 0 && places !== null && Math.abs(value) < 0.5 * 10 ** -places;
  const fixed = Math.min(places ?? 0, MOST_PLACES);
  const digits =
    (places === null && Math.abs(value) < 100) || showsAsZero
      ? { maximumSignificantDigits: showsAsZero ? 1 : 3 }
      : { minimumFractionDigits: fixed, maximumFractionDigits: fixed };
  return value.toLocaleString("en", { ...digits, signDisplay }).replace("-", "−");
}

/**
 * @param {string} label
 * @param {string[]} headings
 * @param {(string | Node)[][]} rows
 * @param {string} [className]
 */
function tableOf(label, headings, rows, className = "") {
  const isolated = (content) => element("bdi", {}, content);
  const head = element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, isolated(text))));
  const cellOf = (content, at) => element(at ? "td" : "th", at ? {} : { scope: "row" }, isolated(content));
  const rowOf = (cells) => element("tr", {}, ...cells.map(cellOf));
  const table = element("table", { className }, element("thead", {}, head), element("tbody", {}, ...rows.map(rowOf)));
  return element("div", { className: "table", role: "group", ariaLabel: label, tabIndex: 0 }, table);
}

/**
 * @param {Side} first
 * @param {Side} second
 * @param {Measure[]} measures
 */
function figures(first, second, measures) {
  const rowOf = ({ label, places }, at) => {
    const [ours, theirs] = [second.figures[at] ?? null, first.figures[at] ?? null];
    const difference = ours === null || theirs === null ? null : ours - theirs;
    const cell = element("data", { value: difference ?? "" }, writeNumber(difference, places, "exceptZero"));
    return [label, writeNumber(theirs, places), writeNumber(ours, places), cell];
  };
  const rows = measures.map(rowOf).filter(([, theirs, ours]) => theirs !== "–" || ours !== "–");
  const headings = ["Measure", first.name, second.name, "Difference"];
  const shownRows = tableOf("Figures side by side", headings, rows.slice(0, MOST_UNFOLDED), "beside");
  if (rows.length <= MOST_UNFOLDED) return [shownRows];
  const summary = element("summary", {}, `${rows.length - MOST_UNFOLDED} more`);
  const rest = tableOf("More figures side by side", headings, rows.slice(MOST_UNFOLDED), "beside");
  return [shownRows, element("details", {}, summary, rest)];
}

/**
 * @param {Side} first
 * @param {Side} second
 */
function settings(first, second) {
  const names = [...new Set([...Object.keys(first.params), ...Object.keys(second.params)])];
  const written = (side, name) => (Object.hasOwn(side.params, name) ? textOf(side.params[name]) : "unset");
  const rows = names.map((name) => [name, written(first, name), written(second, name)]);
  const differing = rows.filter(([, theirs, ours]) => theirs !== ours);
  const hidden = rows.some(([, value]) => value === "(hidden)") ? ["Hidden values may differ too."] : [];
  const same = names.length ? "The parameters that are shown are the same." : "Neither has recorded parameters.";
  const remarks = element("p", { className: "aside" }, [...(differing.length ? [] : [same]), ...hidden].join(" "));
  if (!differing.length) return remarks;
  const table = tableOf("Settings that differ", ["Setting", first.name, second.name], differing, "prose");
  return element("div", {}, table, remarks);
}

/**
 * A difference is the second run less the first.
 * @param {Side} first
 * @param {Side} second
 * @param {Measure[]} measures
 * @param {string[]} sentences The verdict, and then whatever qualifies it.
 */
export function sideBySide(first, second, measures, [verdict, ...remarks]) {
  return [
    element("h3", {}, verdict),
    element(
      "p",
      { className: "aside" },
      [...remarks, `Each difference is “${second.name}” less “${first.name}”.`].join(" "),
    ),
    element(
      "div",
      { className: "pair" },
      element("div", {}, ...figures(first, second, measures)),
      settings(first, second),
    ),
  ];
}
