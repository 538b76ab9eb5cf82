// The charts of a regression's errors. The best run is drawn last, so that it lies on top.

import { midpoints } from "reportgen/chart-axes.js";
import { lineOverRepeats, uprightLine } from "reportgen/chart-marks.js";
import { drawnOf, guideLine, runColour, runLine, shade } from "reportgen/chart-parts.js";

/**
 * Draw one run's predictions against the truth, as a heat map.
 * @param {{ run: string }} points
 */
function density({ run }) {
  const residuals = drawnOf("residuals").find((analysis) => analysis.run === run);
  if (!residuals) return { traces: [] };
  const { edges, density: counts } = residuals;
  const range = [edges[0], edges.at(-1)];
  const heatMap = {
    type: "heatmap",
    x: edges,
    y: edges,
    z: counts.map((row) => row.map((count) => (count ? Math.sqrt(count) : null))),
    customdata: counts,
    hovertemplate: "%{customdata:,.4~g} rows<extra></extra>",
    hoverongaps: false,
    zmin: 0,
    zauto: false,
    zmax: Math.sqrt(Math.max(...counts.flat())),
    colorscale: [
      [0, shade("paper")],
      [1, runColour(run)],
    ],
    showscale: false,
  };
  return {
    traces: [heatMap, guideLine(range, range)],
    x: { title: "Truth", range, showgrid: false, showline: true },
    y: { title: "Prediction", range, showgrid: false, showline: true },
  };
}

/** Draw each run's histogram of errors, as a line with an area of 1. */
function residuals() {
  const lineOf = (analysis) => {
    const { run, error_edges: edges, error_counts: counts } = analysis;
    const area = counts.reduce((sum, count) => sum + count) * (edges[1] - edges[0]);
    const heights = counts.map((count) => count / area);
    return runLine(run, midpoints(edges), heights, { hoverinfo: "x+name" });
  };
  return {
    traces: drawnOf("residuals").reverse().map(lineOf),
    x: { title: "Prediction minus truth" },
    y: { title: "How common", showticklabels: false, rangemode: "tozero" },
    shapes: [uprightLine(0)],
  };
}

/** @param {{ field: string, label: string }} points */
function errorBySize({ field, label }) {
  const linesOf = (analysis) => lineOverRepeats(analysis, field, analysis.band_truth, analysis[field]);
  return {
    traces: drawnOf("residuals").reverse().flatMap(linesOf),
    x: { title: "Truth" },
    y: { title: label, rangemode: "tozero", zeroline: true, zerolinecolor: shade("run-0") },
  };
}

export const figures = { density, errorBySize, residuals };
