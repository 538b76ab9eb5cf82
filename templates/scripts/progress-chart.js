// Each dated run as a dot in time, with the best so far as a line that starts again on a new test set.

import { numberTicks } from "./chart-axes.js";
import { chosenDots, uprightLine } from "./chart-marks.js";
import { plainText, shade } from "./chart-parts.js";

/**
 * @typedef {object} Stretch The runs of one test set, oldest first.
 * @property {string[]} dates
 * @property {number[]} values
 * @property {string[]} runs
 * @property {number[]} bests The places of the runs that beat all before them.
 */

const MANY_DOTS = 300;

/**
 * @param {Stretch} stretch
 * @param {number[]} places
 * @param {object} marker
 */
function dotsAt({ dates, values, runs }, places, marker) {
  return {
    x: places.map((place) => dates[place]),
    y: places.map((place) => values[place]),
    text: places.map((place) => plainText(runs[place])),
    mode: "markers",
    cliponaxis: false,
    hovertemplate: "%{text}: %{y:.4~g}<br>%{x|%-d %b %Y, %H:%M}<extra></extra>",
    showlegend: false,
    marker,
  };
}

/**
 * Hold each best until the next, and the last until the stretch ends.
 * @param {Stretch} stretch
 */
function bestSoFar({ dates, values, bests }) {
  return {
    x: [...bests.map((place) => dates[place]), dates.at(-1)],
    y: [...bests, bests.at(-1)].map((place) => values[place]),
    mode: "lines",
    line: { color: shade("run-2"), width: 2, shape: "hv" },
    hoverinfo: "skip",
    showlegend: false,
  };
}

/** @param {Stretch} stretch */
function tracesOf(stretch) {
  const size = stretch.runs.length > MANY_DOTS ? 4 : 7;
  const everyRun = dotsAt(stretch, [...stretch.runs.keys()], { color: shade("run-0"), size, opacity: 0.6 });
  if (!stretch.bests.length) return [everyRun];
  return [everyRun, bestSoFar(stretch), dotsAt(stretch, stretch.bests, { color: shade("run-2"), size: 9 })];
}

/** @param {{ label: string, log: boolean, stretches: Stretch[] }} points */
export function progress({ label, log, stretches }) {
  const changes = stretches.slice(1).map(({ dates }) => dates[0]);
  const everyValue = stretches.flatMap(({ values }) => values);
  return {
    traces: [
      ...stretches.flatMap(tracesOf),
      ...stretches.flatMap(({ runs, dates, values }) => chosenDots(runs, { x: dates, y: values })),
    ],
    x: { type: "date", showgrid: false },
    y: { title: plainText(label), ...(log ? { type: "log", ...numberTicks(everyValue, "log") } : {}) },
    margin: { l: 10, r: 12, t: changes.length ? 22 : 10, b: 10 },
    shapes: changes.map((date) => uprightLine(date, { dash: "dash" })),
    annotations: changes.slice(-1).map((date) => ({
      text: "New test set",
      x: date,
      yref: "paper",
      y: 1,
      yanchor: "bottom",
      showarrow: false,
    })),
  };
}
