// The charts and controls of any task that has positive classes. The best run is drawn last, so that it lies on top.

import { evenlySpaced, midpoints } from "reportgen/chart-axes.js";
import { errorBars, faintLine, runDot, uprightLine } from "reportgen/chart-marks.js";
import { chartedRuns, drawnOf, guideLine, plainText, runColour, runLine, shade } from "reportgen/chart-parts.js";
import { all } from "reportgen/dom.js";
import { shown } from "reportgen/shown.js";
import { showChosenMatrices } from "./chosen-matrices.js";
import { startExplorer, sweepOfTriedRun } from "./explorer.js";
import { startHierarchy } from "./hierarchy.js";
import { allCurves, countsAlong, ratesOf } from "./rates.js";

/** @typedef {keyof ReturnType<typeof ratesOf>} Rate */

/** A threshold below this stands for minus infinity. */
const LOWEST_THRESHOLD = -3e38;

/**
 * @param {string} [title]
 * @param {object} [options]
 */
function shareAxis(title, options = {}) {
  return { title, range: [-0.02, 1.02], tickformat: ".0%", ...options };
}

function diagonal() {
  return guideLine([0, 1], [0, 1]);
}

/** Give the rates of each drawn run that makes predictions, as it stands. */
function presentRates() {
  const runs = shown.view.runs.filter((run) => chartedRuns().includes(run.name) && run.counts);
  return runs.map((run) => ({ run: run.name, ...ratesOf(run.counts) }));
}

/**
 * Draw one rate against another along each run's curve, with a dot where the run stands.
 * @param {Rate} across
 * @param {Rate} up
 * @param {string} [shape]
 */
function curveTraces(across, up, shape = "linear") {
  const coordinates = (caught, falseAlarms) => {
    const points = countsAlong(caught, falseAlarms).map(ratesOf);
    return { x: points.map((point) => point[across]), y: points.map((point) => point[up]) };
  };
  const curves = drawnOf("curve").reverse();
  const faintLines = curves.flatMap(({ run, repeats = [] }) =>
    repeats.map(([tp, fp]) => coordinates(tp, fp)).map(({ x, y }) => faintLine(run, x, y)),
  );
  const lines = curves.map(({ run, tp, fp, thresholds }) => {
    const { x, y } = coordinates(tp, fp);
    return runLine(run, x, y, {
      customdata: thresholds,
      hovertemplate: "%{x}, %{y} at threshold %{customdata}",
      line: { color: runColour(run), width: 2, shape },
    });
  });
  const dots = presentRates()
    .reverse()
    .map((rates) => runDot(rates.run, rates[across], rates[up], { showlegend: false }));
  return [...faintLines, ...lines, ...dots];
}

/** @param {number} f1 */
function lineOfEqualF1(f1) {
  const recalls = evenlySpaced(f1 / (2 - f1), 1, 60);
  const precisions = recalls.map((recall) => (f1 * recall) / (2 * recall - f1));
  return guideLine(recalls, precisions);
}

function precisionRecall() {
  const points = presentRates();
  const lowest = Math.min(1, ...points.flatMap(({ recall, precision }) => [recall, precision]).filter(Number.isFinite));
  const start = Math.max(0, Math.floor((lowest - 0.03) * 10) / 10);
  const padding = (1 - start) / 50;
  const range = [start - padding, 1 + padding];
  const f1Levels = evenlySpaced(start, 1, 5).slice(1, -1);
  const dots = points.map(({ run, recall, precision }) => runDot(run, recall, precision));
  return {
    traces: [...f1Levels.map(lineOfEqualF1), ...dots],
    x: shareAxis("Recall: share caught", { range, showgrid: false }),
    y: shareAxis("Precision: share right", { range, showgrid: false }),
    annotations: f1Levels.map((f1) => ({
      text: `F1 ${f1.toFixed(2)}`,
      x: f1,
      y: f1,
      showarrow: false,
      font: { size: 10 },
      xshift: -20,
      yshift: -8,
    })),
  };
}

function roc() {
  return {
    traces: [diagonal(), ...curveTraces("alarms", "recall")],
    x: shareAxis("False alarm rate"),
    y: shareAxis("Recall"),
  };
}

function precisionCurve() {
  const { tp, fp } = allCurves()[0];
  const chance = ratesOf(countsAlong(tp, fp).at(-1)).precision;
  return {
    traces: [guideLine([0, 1], [chance, chance]), ...curveTraces("recall", "precision", "vh")],
    x: shareAxis("Recall"),
    y: shareAxis("Precision"),
  };
}

function gain() {
  return {
    traces: [diagonal(), ...curveTraces("checked", "recall")],
    x: shareAxis("Share of cases checked"),
    y: shareAxis("Share found"),
  };
}

function lift() {
  return {
    traces: [guideLine([0, 1], [1, 1]), ...curveTraces("checked", "lift")],
    x: shareAxis("Share of cases checked"),
    y: { title: "Times better than random", rangemode: "tozero" },
  };
}

/** Draw the rates and the cost of the run that the explorer is trying, against its threshold. */
function tradeOff() {
  const { outcomes, threshold, probabilities } = sweepOfTriedRun();
  const finite = outcomes.filter((outcome) => outcome.threshold > LOWEST_THRESHOLD);
  const lineOf = (field, name, colour, style = {}) => ({
    name,
    x: finite.map((outcome) => outcome.threshold),
    y: finite.map((outcome) => outcome[field]),
    mode: "lines",
    line: { color: shade(colour), width: 2, ...style },
  });
  return {
    traces: [
      lineOf("precision", "Precision", "soft", { dash: "dash", width: 1.5 }),
      lineOf("recall", "Recall", "soft", { dash: "dot", width: 1.5 }),
      lineOf("fBeta", "F-beta", "ink"),
      { ...lineOf("cost", "Cost", "bad"), yaxis: "y2" },
    ],
    x: { title: "Threshold", range: probabilities ? [0, 1] : undefined },
    y: shareAxis(),
    height: 230,
    showlegend: true,
    hovermode: "x",
    yaxis2: {
      title: { text: "Cost per case", standoff: 6 },
      overlaying: "y",
      side: "right",
      rangemode: "tozero",
      showgrid: false,
      zeroline: false,
      automargin: true,
      fixedrange: true,
      tickmode: "auto",
    },
    shapes: threshold === undefined ? [] : [uprightLine(threshold)],
  };
}

/** @param {import("reportgen/types.js").Analysis} analysis */
function reliabilityLine({ run, bins }) {
  const valuesOf = (field) => bins.map((bin) => bin[field]);
  const observed = valuesOf("observed");
  const bars = errorBars(run, observed, valuesOf("low"), valuesOf("high"));
  // A dot's area shows how many cases it stands for, so that a bin of three does not shout.
  const fullest = Math.max(...valuesOf("count"));
  const sizes = bins.map((bin) => 4 + 11 * Math.sqrt(bin.count / fullest));
  const isSteady = bins.every((bin) => bin.high - bin.low < 0.25);
  return runLine(run, valuesOf("claimed"), observed, {
    mode: isSteady ? "lines+markers" : "markers",
    marker: { color: runColour(run), size: sizes, line: { width: 0 } },
    error_y: { ...bars, thickness: 1, color: `${runColour(run)}44` },
    cliponaxis: false,
  });
}

/** @param {{ positive: string | null }} points Without a class, it is about the confidence in the top one. */
function reliability({ positive }) {
  const analyses = drawnOf("reliability").filter((analysis) => analysis.positive === positive);
  return {
    traces: [diagonal(), ...analyses.reverse().map(reliabilityLine)],
    x: shareAxis("What the run says"),
    y: shareAxis("How often it holds"),
  };
}

/** @param {{ run: string }} points */
function distribution({ run }) {
  const scores = drawnOf("distribution").find((analysis) => analysis.run === run);
  if (!scores) return { traces: [] };
  const barsOf = (counts, name, color) => {
    const total = counts.reduce((sum, count) => sum + count);
    return {
      type: "bar",
      name,
      x: midpoints(scores.edges),
      y: counts.map((count) => count / total),
      marker: { color },
    };
  };
  return {
    traces: [
      barsOf(scores.positives, plainText(scores.positive, 20), shade("run-6")),
      barsOf(scores.negatives, "the rest", shade("run-0")),
    ],
    x: { title: `Score for ${plainText(scores.score_class)}` },
    y: { title: "Share of each", tickformat: ".0%" },
    showlegend: true,
    bargap: 0.12,
  };
}

export const figures = { distribution, gain, lift, precisionCurve, precisionRecall, reliability, roc, tradeOff };

export const showChosen = showChosenMatrices;

/** @param {HTMLElement} root Fresh HTML. */
export function enhance(root) {
  for (const form of all("#explorer", root)) startExplorer(/** @type {HTMLFormElement} */ (form));
  for (const diagram of all("#hierarchy", root)) startHierarchy(diagram);
}
