// The dots, bars and bands that the built-in charts share.

import { plainText, runColour, runLine, shade } from "./chart-parts.js";
import { chosenRuns } from "./shown.js";

/** @import { Analysis, PlotlyOptions } from "./types.js" */

/**
 * Make the line of a single training.
 * @param {string} run
 * @param {(number | string)[]} x
 * @param {number[]} y
 */
export function faintLine(run, x, y) {
  const line = { color: runColour(run), width: 1 };
  return { x, y, mode: "lines", line, opacity: 0.25, hoverinfo: "skip", showlegend: false };
}

/**
 * Lay a run's line over those of its single trainings.
 * @param {Analysis} analysis
 * @param {string} field Where each of the analysis's repeats has its values.
 * @param {(number | string)[]} x
 * @param {number[]} y
 */
export function lineOverRepeats({ run, repeats }, field, x, y) {
  const faintLines = (repeats ?? []).map((repeat) => faintLine(run, x, repeat[field]));
  return [...faintLines, runLine(run, x, y, { mode: "lines+markers" })];
}

/**
 * @param {string} run
 * @param {number} x
 * @param {number} y
 * @param {PlotlyOptions} [options]
 */
export function runDot(run, x, y, options = {}) {
  const marker = { color: runColour(run), size: 11, line: { color: shade("paper"), width: 1.5 } };
  return { name: plainText(run), x: [x], y: [y], mode: "markers", cliponaxis: false, marker, ...options };
}

/**
 * Mark and name the ticked runs in a chart that has a dot for every run.
 * @param {string[]} runs
 * @param {{ x: any[], y: any[] }} dots
 * @param {string[]} [alreadyNamed]
 */
export function chosenDots(runs, { x, y }, alreadyNamed = []) {
  const places = chosenRuns().map(({ name }) => runs.indexOf(name));
  const named = (run) =>
    alreadyNamed.includes(run) ? {} : { mode: "markers+text", text: [plainText(run, 20)], textposition: "top center" };
  return places.filter((at) => at >= 0).map((at) => runDot(runs[at], x[at], y[at], named(runs[at])));
}

/**
 * @param {string} run
 * @param {number[]} values
 * @param {number[]} lows
 * @param {number[]} highs
 */
export function errorBars(run, values, lows, highs) {
  return {
    array: highs.map((high, index) => high - values[index]),
    arrayminus: lows.map((low, index) => values[index] - low),
    color: runColour(run),
    thickness: 1.5,
    width: 0,
  };
}

/**
 * Fill the area between two lines.
 * @param {number[]} x
 * @param {number[]} lows
 * @param {number[]} highs
 * @param {string} fillcolor
 */
export function band(x, lows, highs, fillcolor) {
  return {
    x: [...x, ...[...x].reverse()],
    y: [...highs, ...[...lows].reverse()],
    fill: "toself",
    fillcolor,
    mode: "none",
    hoverinfo: "skip",
    showlegend: false,
  };
}

/**
 * Make a shape for the layout that spans the chart's height.
 * @param {number | string} x
 * @param {PlotlyOptions} [style]
 */
export function uprightLine(x, style = {}) {
  return {
    type: "line",
    x0: x,
    x1: x,
    yref: "paper",
    y0: 0,
    y1: 1,
    line: { color: shade("soft"), width: 1, ...style },
  };
}
