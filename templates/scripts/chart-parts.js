// What a task's charts.js builds on. Other packages import this module, so its exports are public.

import { chosenRuns, shown } from "./shown.js";

/** @import { Analysis, PlotlyOptions } from "./types.js" */

/**
 * Give a colour of the present theme, such as "ink", "soft", "paper", "good" or "bad".
 * @param {string} name
 */
export function shade(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

const PALETTE = [2, 3, 4, 5, 6, 7, 8, 1];

/**
 * Give a run's place in the palette, or 0 for grey. A ticked run keeps its usual colour, or takes one that is free.
 * @param {string} name
 */
export function colourPlace(name) {
  const usual = new Map(shown.view.colours);
  const chosen = chosenRuns().map((run) => run.name);
  if (!chosen.length) return usual.get(name) ?? 0;
  const coloured = chosen.slice(0, PALETTE.length);
  if (!coloured.includes(name)) return 0;
  const free = PALETTE.filter((place) => !coloured.some((run) => usual.get(run) === place));
  return usual.get(name) ?? free[coloured.filter((run) => !usual.has(run)).indexOf(name)];
}

/** @param {string} name */
export function runColour(name) {
  return shade(`run-${colourPlace(name)}`);
}

/** Name the runs that charts show, best first: those that the reader has ticked, or else the usual ones. */
export function chartedRuns() {
  const chosen = chosenRuns();
  return shown.view.runs.filter((run) => (chosen.length ? chosen.includes(run) : run.drawn)).map((run) => run.name);
}

/**
 * Shorten and escape a user's text. Plotly would read it as markup, and %{...} as a placeholder.
 * @param {unknown} text
 * @param {number} [longest]
 */
export function plainText(text, longest = 40) {
  const letters = [...String(text)];
  const kept = letters.length > longest ? [...letters.slice(0, longest - 1), "…"] : letters;
  return kept.join("").replace(/[&<>%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/**
 * List the analyses of one kind for the runs that charts show, best run first.
 * @param {string} kind
 * @returns {Analysis[]}
 */
export function drawnOf(kind) {
  const isOfKind = (analysis) => analysis.kind === kind;
  const inView = shown.view.analyses.filter(isOfKind);
  const spare = shown.report.spare.filter(isOfKind);
  const isSpared = (run) => !shown.view.runs.some(({ name, drawn }) => name === run && drawn);
  return chartedRuns().flatMap((name) =>
    [...inView, ...(isSpared(name) ? spare : [])].filter(({ run }) => run === name),
  );
}

/**
 * Make a line in a run's colour.
 * @param {string} run
 * @param {(number | string)[]} x
 * @param {number[]} y
 * @param {PlotlyOptions} [options]
 */
export function runLine(run, x, y, options = {}) {
  return { name: plainText(run), x, y, mode: "lines", line: { color: runColour(run), width: 2 }, ...options };
}

/**
 * Make a dotted grey line to compare with, such as a diagonal.
 * @param {number[]} x
 * @param {number[]} y
 */
export function guideLine(x, y) {
  const line = { color: shade("run-0"), width: 1, dash: "dot" };
  return { x, y, mode: "lines", line, hoverinfo: "skip", showlegend: false };
}
