// The charts of forecasts. The best run is drawn last, so that it lies on top.

import { drawnOf, guideLine, runColour, runLine, shade } from "reportgen/chart-parts.js";

const FEW_POINTS = 30;

/** @param {{ label: string }} points */
function errorByHorizon({ label }) {
  const analyses = drawnOf("forecast.horizons").reverse();
  const most = Math.max(...analyses.map(({ horizons }) => horizons.length));
  const mode = most > FEW_POINTS ? "lines" : "lines+markers";
  return {
    traces: analyses.map(({ run, horizons, values }) => runLine(run, horizons, values, { mode })),
    x: { title: "Steps ahead", tickformat: "d", ...(most < 10 ? { tickvals: analyses[0]?.horizons } : {}) },
    y: { title: label, rangemode: "tozero" },
  };
}

/** @param {string} field */
function bandLines(field) {
  const lineOf = (bands) => runLine(bands.run, bands.promised, bands[field], { mode: "lines+markers" });
  return drawnOf("forecast.bands").reverse().map(lineOf);
}

function coverage() {
  return {
    traces: [guideLine([0, 1], [0, 1]), ...bandLines("held")],
    x: { title: "Promised", range: [0, 1.02] },
    y: { title: "Held", range: [-0.02, 1.02] },
  };
}

function bandWidths() {
  return {
    traces: bandLines("widths"),
    x: { title: "Promised", range: [0, 1.02] },
    y: { title: "Width", rangemode: "tozero" },
  };
}

function shadedBand(drawing) {
  const { run, forecast_times: times, low, high } = drawing;
  return {
    x: [...times, ...[...times].reverse()],
    y: [...low, ...[...high].reverse()],
    mode: "none",
    fill: "toself",
    fillcolor: runColour(run),
    opacity: 0.15,
    hoverinfo: "skip",
  };
}

/** @param {{ series: string }} points */
function forecastsOfSeries({ series }) {
  const drawings = drawnOf("forecast.drawing")
    .filter((drawing) => drawing.series === series)
    .reverse();
  if (!drawings.length) return { traces: [] };
  const { times, truth, is_dated: isDated } = drawings.at(-1);
  const mode = (points) => (points.length > 1 ? "lines" : "markers");
  const happened = {
    name: "What happened",
    x: times,
    y: truth,
    mode: mode(times),
    line: { color: shade("ink"), width: 1.5 },
  };
  const lineOf = (drawing) =>
    runLine(drawing.run, drawing.forecast_times, drawing.forecasts, { mode: mode(drawing.forecasts) });
  const bands = drawings.filter((drawing) => drawing.band).map(shadedBand);
  return {
    traces: [...bands, happened, ...drawings.map(lineOf)],
    x: isDated ? { type: "date" } : { type: "category", categoryorder: "array", categoryarray: times, nticks: 6 },
    y: {},
  };
}

export const figures = { bandWidths, coverage, errorByHorizon, forecastsOfSeries };
