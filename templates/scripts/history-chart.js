// Each run's value over the builds, with marks for new test sets and failed builds.

import { evenlySpaced } from "./chart-axes.js";
import { band, uprightLine } from "./chart-marks.js";
import { drawnOf, runColour, runLine, shade } from "./chart-parts.js";

const MOST_MARKS = 60;

/** @param {{ dates: string[], breaks: boolean[], passed: boolean[], metric: string }} points */
export function history({ dates, breaks, passed, metric }) {
  const trends = drawnOf("history").filter((trend) => trend.metric === metric);
  const builds = [...dates.keys()];
  const mode = builds.length > MOST_MARKS ? "lines" : "lines+markers";
  const traces = trends.flatMap(({ run, value, low, high }) => {
    const withInterval = builds.filter((build) => low[build] !== null);
    const lows = withInterval.map((build) => low[build]);
    const highs = withInterval.map((build) => high[build]);
    return [
      band(withInterval, lows, highs, `${runColour(run)}1f`),
      runLine(run, builds, value, { mode, text: dates, hovertemplate: "%{text}: %{y}" }),
    ];
  });
  const ticks = [...new Set(evenlySpaced(0, builds.length - 1, 3).map(Math.round))];
  const onNewTestSet = builds.filter((build) => breaks[build]).slice(-MOST_MARKS);
  const failed = builds.filter((build) => !passed[build]).slice(-MOST_MARKS);
  return {
    traces,
    x: { tickvals: ticks, ticktext: ticks.map((build) => dates[build]), showgrid: false },
    margin: { l: 10, r: 36, t: 20, b: 10 },
    shapes: onNewTestSet.map((build) => uprightLine(build - 0.5, { dash: "dash" })),
    annotations: failed.map((build) => ({
      text: "✕",
      x: build,
      yref: "paper",
      y: 1,
      yanchor: "bottom",
      showarrow: false,
      font: { color: shade("bad") },
    })),
  };
}
