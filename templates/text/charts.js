// The chart of a text's errors. The best run is drawn last, so that it lies on top.

import { drawnOf, runLine } from "reportgen/chart-parts.js";

function errorsByLength() {
  const analyses = drawnOf("text.errors").reverse();
  const isDrawn = (_, at) => analyses.some(({ by_length: rates }) => rates[at] !== null);
  const lines = analyses.map(({ run, lengths, by_length: rates }) =>
    runLine(run, lengths.filter(isDrawn), rates.filter(isDrawn), { mode: "lines+markers" }),
  );
  return {
    traces: lines,
    x: { title: "Words in the reference", type: "category" },
    y: { title: "Word error rate", rangemode: "tozero" },
  };
}

export const figures = { errorsByLength };
