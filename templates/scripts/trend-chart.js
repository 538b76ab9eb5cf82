// Runs period by period, and how many rows each period has. A period is drawn at its place, so gaps stay gaps.

import { evenlySpaced } from "./chart-axes.js";
import { band } from "./chart-marks.js";
import { guideLine, plainText, runColour, runLine, shade } from "./chart-parts.js";
import { chosenRuns } from "./shown.js";

/** @import { TrendLine } from "./types.js" */

/**
 * @typedef {object} Periods
 * @property {string[]} ticks The name of each.
 * @property {boolean[]} complete
 * @property {number[]} recent The places of the recent ones.
 */

const PIXELS_PER_TICK = 110;
const PIXELS_PER_DOT = 14;

/**
 * @param {Periods} periods
 * @param {number} width
 */
function timeAxis({ ticks }, width) {
  const steps = Math.max(Math.floor(width / PIXELS_PER_TICK) - 1, 1);
  const tickvals = [...new Set(evenlySpaced(0, ticks.length - 1, steps).map(Math.round))];
  const ticktext = tickvals.map((place) => ticks[place]);
  return { tickvals, ticktext, range: [-0.6, ticks.length - 0.4], showgrid: false, ticks: "outside", tickangle: 0 };
}

/** @param {Periods} periods */
function shadeOfTheRecent({ recent }) {
  const style = { type: "rect", yref: "paper", y0: 0, y1: 1, layer: "below", line: { width: 0 } };
  const span = { x0: recent[0] - 0.5, x1: recent.at(-1) + 0.5, fillcolor: shade("accent"), opacity: 0.07 };
  return recent.length ? [{ ...style, ...span }] : [];
}

/**
 * Split places into runs of neighbours.
 * @param {number[]} places
 */
function unbroken(places) {
  /** @type {number[][]} */
  const stretches = [];
  for (const place of places) {
    if (stretches.at(-1)?.at(-1) === place - 1) stretches.at(-1).push(place);
    else stretches.push([place]);
  }
  return stretches;
}

/**
 * @param {TrendLine} line
 * @param {(place: number) => boolean} counts
 */
function bandsOf({ run, low, high }, counts) {
  const places = low ? [...low.keys()].filter((place) => low[place] !== null && counts(place)) : [];
  return unbroken(places).map((stretch) => {
    const lows = stretch.map((place) => low[place]);
    const highs = stretch.map((place) => high[place]);
    return band(stretch, lows, highs, `${runColour(run)}24`);
  });
}

/**
 * Draw the periods that count as a line, and the others as hollow dots.
 * @param {TrendLine} line
 * @param {string[]} ticks
 * @param {(place: number) => boolean} counts
 * @param {boolean} hasRoomForDots
 */
function tracesOf(line, ticks, counts, hasRoomForDots) {
  const { run, value } = line;
  const places = [...value.keys()];
  const solid = value.map((figure, place) => (counts(place) ? figure : null));
  const hollow = value.map((figure, place) => (counts(place) ? null : figure));
  const isAlone = (/** @type {number} */ place) => (solid[place - 1] ?? solid[place + 1] ?? null) === null;
  const size = places.map((place) => (hasRoomForDots || isAlone(place) ? 5 : 0));
  const shared = { text: ticks, hovertemplate: `${plainText(run)}, %{text}: %{y}<extra></extra>`, cliponaxis: false };
  const ring = { symbol: "circle-open", size: 6, color: runColour(run) };
  return [
    ...bandsOf(line, counts),
    runLine(run, places, solid, { ...shared, mode: "lines+markers", marker: { size, opacity: 1, line: { width: 0 } } }),
    runLine(run, places, hollow, { ...shared, mode: "markers", marker: ring, showlegend: false }),
  ];
}

/**
 * @param {Periods & { kind: string, lines: TrendLine[] }} points
 * @param {number} width
 */
export function trend(points, width) {
  const { ticks, complete, kind } = points;
  const chosen = chosenRuns().map((run) => run.name);
  const lines = points.lines.filter(({ run }) => !chosen.length || chosen.includes(run));
  const needsLabels = kind === "level" || kind === "difference";
  const counts = (/** @type {number} */ place) => complete[place] || !needsLabels;
  const traces = lines.flatMap((line) => tracesOf(line, ticks, counts, width / ticks.length > PIXELS_PER_DOT));
  return {
    traces: kind === "difference" ? [guideLine([-0.5, ticks.length - 0.5], [0, 0]), ...traces] : traces,
    height: kind === "level" ? 280 : 200,
    margin: { l: 10, r: 24, t: 8, b: 10 },
    x: timeAxis(points, width),
    y: kind === "share" ? { tickformat: ".1~%" } : {},
    shapes: needsLabels ? shadeOfTheRecent(points) : [],
  };
}

/**
 * @param {Periods & { rows: number[], pending: number[] }} points
 * @param {number} width
 */
export function volume(points, width) {
  /**
   * @param {string} name
   * @param {number[]} y
   * @param {number} opacity
   */
  function bars(name, y, opacity) {
    const hovertemplate = `%{customdata}: %{y:,} ${name}<extra></extra>`;
    return { type: "bar", name, y, customdata: points.ticks, hovertemplate, marker: { color: shade("soft"), opacity } };
  }
  return {
    traces: [bars("with a truth", points.rows, 0.8), bars("pending", points.pending, 0.25)],
    height: 200,
    margin: { l: 10, r: 24, t: 8, b: 10 },
    barmode: "stack",
    x: timeAxis(points, width),
  };
}
