// What a task's charts.js builds on. Other packages import this module, so its exports are public.

import { shown } from "./shown.js";

/** @import { Analysis, PlotlyOptions } from "./types.js" */

/**
 * Give a colour of the present theme, such as "ink", "soft", "paper", "good" or "bad".
 * @param {string} name
 */
export function shade(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {string} name */
export function runColour(name) {
  const [, colour] = shown.view.colours.find(([run]) => run === name) ?? [name, 0];
  return shade(`run-${colour}`);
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
  const { runs, analyses } = shown.view;
  const drawn = runs.filter((run) => run.drawn).map((run) => run.name);
  return analyses.filter((analysis) => analysis.kind === kind && drawn.includes(analysis.run));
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
