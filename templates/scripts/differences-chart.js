// Differences with their intervals, a row for each run, slice or group.

import { wrapLabel } from "./chart-axes.js";
import { errorBars, runDot, uprightLine } from "./chart-marks.js";
import { plainText, shade } from "./chart-parts.js";
import { chosenRuns } from "./shown.js";

/**
 * @typedef {object} Difference
 * @property {string} label
 * @property {string} run
 * @property {number} value
 * @property {number | null} low
 * @property {number | null} high
 * @property {keyof typeof SHADES} verdict
 * @property {string} [axis] The title of the axis. Only the first point's is read.
 */

/** "clear" is for a gap that has no better side. */
const SHADES = { better: "good", worse: "bad", unclear: "soft", clear: "ink" };

/**
 * @param {Difference} difference
 * @param {number} row
 */
function dotWithInterval({ run, value, low, high }, row) {
  const interval = low === null ? undefined : { ...errorBars(run, [value], [low], [high]), thickness: 2.5 };
  return runDot(run, value, row, { showlegend: false, hovertemplate: "%{x:+.3~g}<extra></extra>", error_x: interval });
}

/**
 * @param {Difference[]} points
 * @param {number} width
 */
export function differences(points, width) {
  const labels = points.map((point) => wrapLabel(point.label, Math.round(width / 17)));
  const mostLines = Math.max(...labels.map((lines) => lines.length));
  return {
    traces: points.map(dotWithInterval),
    height: 76 + (14 * mostLines + 20) * points.length,
    margin: { l: 10, r: 58, t: 4, b: 10 },
    x: { title: plainText(points[0].axis ?? "Run minus baseline", 60), rangemode: "tozero" },
    y: {
      range: [points.length - 0.5, -0.5],
      showgrid: false,
      ticklabelstandoff: 8,
      tickfont: { color: shade("ink") },
      tickvals: [...points.keys()],
      ticktext: labels.map((lines) => lines.join("<br>")),
    },
    shapes: [uprightLine(0)],
    annotations: points.map(({ verdict }, row) => ({
      text: verdict,
      xref: "paper",
      x: 1,
      xanchor: "left",
      xshift: 6,
      y: row,
      showarrow: false,
      font: { color: shade(SHADES[verdict]) },
    })),
  };
}

/**
 * Draw each run's difference from the baseline, or those of the ticked runs.
 * @param {Difference[]} points
 * @param {number} width
 */
export function runDifferences(points, width) {
  const chosen = chosenRuns().map((run) => run.difference);
  const shownPoints = chosen.length ? chosen.filter(Boolean) : points;
  return shownPoints.length ? differences(shownPoints, width) : { traces: [], height: 96 };
}
