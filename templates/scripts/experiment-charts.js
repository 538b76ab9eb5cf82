// The charts of an experiment: settings, trade-offs and learning curves.

import { numberTicks, tickLabel, wrapLabel } from "./chart-axes.js";
import { band, chosenDots } from "./chart-marks.js";
import { drawnOf, plainText, runColour, runLine, shade } from "./chart-parts.js";
import { chosenRuns } from "./shown.js";

/**
 * @typedef {{ label: string, type: "category" | "log" | "linear", x: any[] }} Setting Each run's value of a setting.
 * @typedef {Setting & { y: number[], runs: string[] }} Scatter The same, with each run's result and name.
 */

/** @param {string[]} names */
function sortDistinct(names) {
  return [...new Set(names)].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

/** @param {Setting} setting */
function settingAxis({ label, type, x }) {
  const axis = { title: plainText(label), type };
  if (type === "category") return { ...axis, categoryarray: sortDistinct(x).map((name) => plainText(name)) };
  return { ...axis, ...numberTicks(x, type) };
}

/**
 * @param {Scatter} scatter
 * @param {object} marker
 */
function runDots({ type, x, y, runs }, marker) {
  return {
    x: type === "category" ? x.map((name) => plainText(name)) : x,
    y,
    text: runs.map((run) => plainText(run)),
    mode: "markers",
    cliponaxis: false,
    hovertemplate: "%{text}: %{x}, %{y:.4~g}<extra></extra>",
    showlegend: false,
    marker,
  };
}

/**
 * Say where each value stands between 0 and 1, and choose a few values to name along the axis.
 * @param {Setting} setting
 */
function placeOnAxis({ type, x }) {
  if (type === "category") {
    const names = sortDistinct(x);
    const place = (name) => names.indexOf(name) / Math.max(names.length - 1, 1);
    const ticks = names.slice(0, 8).map((name) => ({ y: place(name), text: plainText(name, 12) }));
    return { places: x.map(place), ticks };
  }
  const scale = type === "log" ? Math.log : Number;
  const known = [...new Set(x.filter((value) => value !== null))].sort((a, b) => a - b);
  const low = scale(known[0]);
  const high = scale(known.at(-1));
  const place = (value) => (value === null ? null : (scale(value) - low) / (high - low || 1));
  const named = known.length <= 4 ? known : [known[0], known.at(-1)];
  return { places: x.map(place), ticks: named.map((value) => ({ y: place(value), text: tickLabel(value) })) };
}

/** @param {Scatter} scatter */
export function effect(scatter) {
  const dots = runDots(scatter, { color: shade("run-2"), size: 8, opacity: 0.65 });
  return { traces: [dots, ...chosenDots(scatter.runs, dots)], x: settingAxis(scatter), height: 210 };
}

/**
 * Draw each run as a line through its settings and its result.
 * @param {{ axes: Setting[], runs: string[], best: number }} points The runs come best first; `best` are in colour.
 * @param {number} width
 */
export function parallel({ axes, runs, best }, width) {
  const columns = axes.map(placeOnAxis);
  // Several runs share a trace, in which a null lifts the pen.
  const linesOf = (from, to, line) => {
    const batch = runs.slice(from, to);
    return {
      x: batch.flatMap(() => [...axes.keys(), null]),
      y: batch.flatMap((_, index) => [...columns.map(({ places }) => places[from + index]), null]),
      text: batch.flatMap((run) => Array(axes.length + 1).fill(plainText(run))),
      mode: "lines",
      hoverinfo: "text",
      showlegend: false,
      line,
    };
  };
  const labelWidth = Math.max(Math.round(width / axes.length / 7.5), 6);
  const tickStyle = { showarrow: false, bgcolor: shade("paper") };
  const faint = { color: `${shade("run-0")}55`, width: 1 };
  const ticked = chosenRuns()
    .map(({ name }) => runs.indexOf(name))
    .filter((place) => place >= 0)
    .map((place) => linesOf(place, place + 1, { color: runColour(runs[place]), width: 4, dash: "dot" }));
  const usual = [
    linesOf(best, runs.length, faint),
    linesOf(1, best, { color: shade("run-2"), width: 1.5 }),
    linesOf(0, 1, { color: shade("ink"), width: 2.5 }),
  ];
  return {
    traces: [...usual, ...ticked],
    x: {
      tickvals: [...axes.keys()],
      range: [-0.35, axes.length - 0.65],
      gridcolor: shade("run-0"),
      tickfont: { color: shade("ink") },
      ticktext: axes.map(({ label }) => wrapLabel(label, labelWidth).join("<br>")),
    },
    y: { visible: false, range: [-0.08, 1.08] },
    annotations: columns.flatMap(({ ticks }, x) =>
      ticks.map((tick) => ({ x, ...tick, ...tickStyle, font: { size: 10 } })),
    ),
  };
}

/**
 * Draw quality against a cost, and join the runs that no other beats on both.
 * @param {Scatter & { front: string[], pick: string | null, measure: string }} scatter
 */
export function tradeoff(scatter) {
  const { x, y, runs, front, pick, type, measure } = scatter;
  const xOf = (run) => x[runs.indexOf(run)];
  const yOf = (run) => y[runs.indexOf(run)];
  const unbeaten = { ...scatter, x: front.map(xOf), y: front.map(yOf), runs: front };
  const frontLine = {
    ...runDots(unbeaten, { color: shade("run-2"), size: 10 }),
    mode: "lines+markers",
    line: { color: shade("run-2"), width: 1.5, shape: "vh" },
  };
  const named = [...new Set([pick, front[0]])].filter((run) => runs.includes(run));
  const dots = runDots(scatter, { color: shade("run-0"), size: 7 });
  return {
    traces: [dots, frontLine, ...chosenDots(runs, dots, named)],
    x: settingAxis(scatter),
    y: { title: plainText(measure) },
    margin: { l: 10, r: 12, t: 26, b: 10 },
    annotations: named.map((run) => ({
      text: `${run === pick ? "Pick" : "Leader"}: ${plainText(run, 24)}`,
      x: type === "log" ? Math.log10(xOf(run)) : xOf(run),
      y: yOf(run),
      font: { color: shade("ink") },
      arrowcolor: shade("soft"),
      arrowwidth: 1,
      arrowhead: 0,
      standoff: 6,
      ax: -20,
      ay: -22,
    })),
  };
}

/** @param {{ metric: string, label: string }} points */
export function learning({ metric, label }) {
  const curves = drawnOf("learning_curve")
    .filter((curve) => curve.metric === metric)
    .reverse();
  const bands = curves
    .filter((curve) => curve.low)
    .map(({ run, steps, low, high }) => ({ ...band(steps, low, high, `${runColour(run)}26`), connectgaps: true }));
  const lines = curves.map(({ run, steps, values }) => runLine(run, steps, values));
  const known = curves.flatMap((curve) => curve.values).filter((value) => value !== null);
  const lowest = Math.min(...known);
  const needsLog = known.length && lowest > 0 && Math.max(...known) > 30 * lowest;
  const scale = needsLog ? { type: "log", ...numberTicks(known, "log") } : {};
  return { traces: [...bands, ...lines], x: { title: curves[0]?.axis }, y: { title: plainText(label), ...scale } };
}
