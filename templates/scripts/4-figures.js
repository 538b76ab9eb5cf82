// What each chart shows. A figure takes its own points and its width, and gives Plotly traces and axes.

const drawnRuns = () => view.runs.filter((run) => run.drawn);
const analysesOf = (kind) => view.analyses.filter((found) => found.kind === kind);
const drawnOf = (kind) => analysesOf(kind).filter((found) => drawnRuns().some((run) => run.name === found.run));
const shareAxis = (title, more = {}) => ({ title, range: [-0.02, 1.02], tickformat: ".0%", ...more });
const middles = (edges) => edges.slice(1).map((edge, at) => (edge + edges[at]) / 2);
const steps = (from, to, count) => Array.from({ length: count + 1 }, (_, at) => from + ((to - from) * at) / count);

const runLine = (run, x, y, more = {}) => ({
  name: plain(run), x, y, mode: "lines", line: { color: runColour(run), width: 2 }, ...more,
});
const faintLine = (run, x, y) => ({
  x, y, mode: "lines", line: { color: runColour(run), width: 1 }, opacity: 0.25, hoverinfo: "skip", showlegend: false,
});
// A run's line over those of its single trainings, given how to get one's values.
const withRepeats = (found, x, y, valuesOf) => [
  ...(found.repeats ?? []).map((own) => faintLine(found.run, x, valuesOf(own))),
  runLine(found.run, x, y, { mode: "lines+markers" }),
];
const runDot = (run, x, y, more = {}) => ({
  name: plain(run), x: [x], y: [y], mode: "markers", cliponaxis: false,
  marker: { color: runColour(run), size: 11, line: { color: shade("paper"), width: 1.5 } }, ...more,
});
const guideLine = (x, y) => ({
  x, y, mode: "lines", line: { color: shade("run-0"), width: 1, dash: "dot" }, hoverinfo: "skip", showlegend: false,
});
const errorBars = (run, values, low, high) => ({
  array: high.map((end, at) => end - values[at]),
  arrayminus: low.map((end, at) => values[at] - end),
  color: runColour(run), thickness: 1.5, width: 0,
});
const upright = (at, more = {}) => ({
  type: "line", x0: at, x1: at, yref: "paper", y0: 0, y1: 1, line: { color: shade("soft"), width: 1, ...more },
});

function rates({ tp, fp, fn, tn }) {
  const checked = (tp + fp) / (tp + fp + fn + tn);
  const recall = tp / (tp + fn);
  return { recall, checked, precision: tp / (tp + fp), alarms: fp / (fp + tn), lift: recall / checked };
}

function curveCounts(curve) {
  const [positives, negatives] = [curve.tp.at(-1), curve.fp.at(-1)];
  return curve.tp.map((tp, at) => ({ tp, fp: curve.fp[at], fn: positives - tp, tn: negatives - curve.fp[at] }));
}

// One rate against another along each run's curve, with a dot where the run stands.
function curves(across, up, lineShape = "linear") {
  const found = drawnOf("curve").reverse();
  const lines = found.map((curve) => {
    const points = curveCounts(curve).map(rates);
    return runLine(curve.run, points.map((p) => p[across]), points.map((p) => p[up]), {
      customdata: curve.thresholds, hovertemplate: "%{x}, %{y} at threshold %{customdata}",
      line: { color: runColour(curve.run), width: 2, shape: lineShape },
    });
  });
  const repeats = found.flatMap(({ run, repeats = [] }) =>
    repeats.map(([tp, fp]) => curveCounts({ tp, fp }).map(rates))
      .map((points) => faintLine(run, points.map((p) => p[across]), points.map((p) => p[up]))),
  );
  const dots = drawnRuns().filter((run) => run.counts).reverse()
    .map(({ name, counts }) => runDot(name, rates(counts)[across], rates(counts)[up], { showlegend: false }));
  return [...repeats, ...lines, ...dots];
}

const FIGURES = {
  differences(points, width) {
    const traces = points.map((point, at) => ({
      ...runDot(point.run, point.value, at, { showlegend: false, hovertemplate: "%{x:+.3~g}<extra></extra>" }),
      error_x: point.low === null ? undefined : { ...errorBars(point.run, [point.value], [point.low], [point.high]), thickness: 2.5 },
    }));
    const labels = points.map((point) => wrapped(point.label, Math.round(width / 17)));
    const lines = Math.max(...labels.map((label) => label.length));
    const tones = { better: "good", worse: "bad", unclear: "soft", clear: "ink" };
    return {
      traces,
      height: 76 + (14 * lines + 20) * points.length,
      margin: { l: 10, r: 58, t: 4, b: 10 },
      x: { title: plain(points[0].axis ?? "Run minus baseline", 60), rangemode: "tozero" },
      y: {
        range: [points.length - 0.5, -0.5], showgrid: false, ticklabelstandoff: 8, tickfont: { color: shade("ink") },
        tickvals: points.map((_, at) => at), ticktext: labels.map((label) => label.join("<br>")),
      },
      shapes: [upright(0)],
      annotations: points.map(({ verdict }, at) => ({
        text: verdict, xref: "paper", x: 1, xanchor: "left", xshift: 6, y: at, showarrow: false, font: { color: shade(tones[verdict]) },
      })),
    };
  },

  precisionRecall() {
    const points = drawnRuns().filter((run) => run.counts).map((run) => ({ run: run.name, ...rates(run.counts) }));
    const lowest = Math.min(...points.flatMap((p) => [p.recall, p.precision]).filter(Number.isFinite));
    const from = Math.max(0, Math.floor((lowest - 0.03) * 10) / 10);
    const levels = steps(from, 1, 5).slice(1, -1);
    const equal = levels.map((f1) => {
      const recalls = steps(f1 / (2 - f1), 1, 60);
      return guideLine(recalls, recalls.map((recall) => (f1 * recall) / (2 * recall - f1)));
    });
    const range = [from - (1 - from) / 50, 1 + (1 - from) / 50];
    return {
      traces: [...equal, ...points.map((p) => runDot(p.run, p.recall, p.precision))],
      x: shareAxis("Recall: share caught", { range, showgrid: false }),
      y: shareAxis("Precision: share of flags right", { range, showgrid: false }),
      annotations: levels.map((f1) => ({
        text: `F1 ${f1.toFixed(2)}`, x: f1, y: f1, showarrow: false, font: { size: 10 }, xshift: -20, yshift: -8,
      })),
    };
  },

  roc: () => ({
    traces: [guideLine([0, 1], [0, 1]), ...curves("alarms", "recall")],
    x: shareAxis("False alarm rate"), y: shareAxis("Recall"),
  }),

  precisionCurve() {
    const chance = rates(curveCounts(analysesOf("curve")[0]).at(-1)).precision;
    return {
      traces: [guideLine([0, 1], [chance, chance]), ...curves("recall", "precision", "vh")],
      x: shareAxis("Recall"), y: shareAxis("Precision"),
    };
  },

  gain: () => ({
    traces: [guideLine([0, 1], [0, 1]), ...curves("checked", "recall")],
    x: shareAxis("Share of cases checked"), y: shareAxis("Share found"),
  }),

  lift: () => ({
    traces: [guideLine([0, 1], [1, 1]), ...curves("checked", "lift")],
    x: shareAxis("Share of cases checked"), y: { title: "Times better than random", rangemode: "tozero" },
  }),

  tradeOff() {
    const { points: all, chosen, probabilities } = explorer.sweep();
    const points = all.filter((point) => point.threshold > -3e38); // the rest stand for minus infinity
    const trace = (key, name, colour, more = {}) => ({
      name, x: points.map((p) => p.threshold), y: points.map((p) => p[key]), mode: "lines", line: { color: shade(colour), width: 2, ...more },
    });
    return {
      traces: [
        trace("precision", "Precision", "soft", { dash: "dash", width: 1.5 }),
        trace("recall", "Recall", "soft", { dash: "dot", width: 1.5 }),
        trace("f", "F-beta", "ink"),
        { ...trace("cost", "Cost", "bad"), yaxis: "y2" },
      ],
      x: { title: "Threshold", range: probabilities ? [0, 1] : undefined }, y: shareAxis(), height: 230, showlegend: true, hovermode: "x",
      yaxis2: { title: { text: "Cost per case", standoff: 6 }, overlaying: "y", side: "right", rangemode: "tozero", showgrid: false, zeroline: false, automargin: true, fixedrange: true, tickmode: "auto" },
      shapes: chosen === undefined ? [] : [upright(chosen)],
    };
  },

  reliability: ({ positive }) => ({
    traces: [
      guideLine([0, 1], [0, 1]),
      ...drawnOf("reliability").filter((found) => found.positive === positive).reverse().map(({ run, bins }) => {
        const [claimed, observed, low, high] = ["claimed", "observed", "low", "high"].map((key) => bins.map((bin) => bin[key]));
        const bars = { ...errorBars(run, observed, low, high), thickness: 1, color: `${runColour(run)}44` };
        // A dot's area shows how many cases it stands for, so that a bin of three does not shout.
        const most = Math.max(...bins.map((bin) => bin.count));
        const marker = { color: runColour(run), size: bins.map((bin) => 4 + 11 * Math.sqrt(bin.count / most)), line: { width: 0 } };
        const steady = high.every((end, at) => end - low[at] < 0.25);
        return runLine(run, claimed, observed, { mode: steady ? "lines+markers" : "markers", marker, error_y: bars, cliponaxis: false });
      }),
    ],
    x: shareAxis("What the run says"), y: shareAxis("How often it holds"),
  }),

  distribution({ run }) {
    const found = analysesOf("distribution").find((one) => one.run === run);
    const bars = (counts, name, color) => {
      const total = counts.reduce((a, b) => a + b);
      return { type: "bar", name, x: middles(found.edges), y: counts.map((count) => count / total), marker: { color } };
    };
    return {
      traces: [bars(found.positives, plain(found.positive, 20), shade("run-6")), bars(found.negatives, "the rest", shade("run-0"))],
      x: { title: `Score for ${plain(found.score_class)}` }, y: { title: "Share of each", tickformat: ".0%" },
      showlegend: true, bargap: 0.12,
    };
  },

  history({ dates, breaks, passed, trends }) {
    const x = dates.map((_, at) => at);
    const ticks = [...new Set(steps(0, x.length - 1, 3).map(Math.round))];
    const traces = trends.flatMap(({ run, value, low, high }) => {
      const known = x.filter((at) => low[at] !== null);
      const back = [...known].reverse();
      return [
        {
          x: [...known, ...back], y: [...known.map((at) => high[at]), ...back.map((at) => low[at])],
          fill: "toself", fillcolor: `${runColour(run)}1f`, mode: "none", hoverinfo: "skip", showlegend: false,
        },
        runLine(run, x, value, { mode: x.length > 60 ? "lines" : "lines+markers", text: dates, hovertemplate: "%{text}: %{y}" }),
      ];
    });
    return {
      traces,
      x: { tickvals: ticks, ticktext: ticks.map((at) => dates[at]), showgrid: false },
      margin: { l: 10, r: 36, t: 20, b: 10 },
      shapes: x.filter((at) => breaks[at]).slice(-60).map((at) => upright(at - 0.5, { dash: "dash" })),
      annotations: x.filter((at) => !passed[at]).slice(-60).map((at) => ({
        text: "✕", x: at, yref: "paper", y: 1, yanchor: "bottom", showarrow: false, font: { color: shade("bad") },
      })),
    };
  },

  density({ run }) {
    const { edges, density } = analysesOf("residuals").find((one) => one.run === run);
    const ends = [edges[0], edges.at(-1)];
    const heat = {
      type: "heatmap", x: edges, y: edges, z: density.map((row) => row.map((count) => (count ? Math.sqrt(count) : null))),
      customdata: density, hovertemplate: "%{customdata:,.4~g} rows<extra></extra>", hoverongaps: false,
      zmin: 0, zauto: false, zmax: Math.sqrt(Math.max(...density.flat())),
      colorscale: [[0, shade("paper")], [1, runColour(run)]], showscale: false,
    };
    return {
      traces: [heat, guideLine(ends, ends)],
      x: { title: "Truth", range: ends, showgrid: false, showline: true },
      y: { title: "Prediction", range: ends, showgrid: false, showline: true },
    };
  },

  residuals: () => ({
    traces: drawnOf("residuals").reverse().map(({ run, error_edges, error_counts }) => {
      const total = error_counts.reduce((a, b) => a + b) * (error_edges[1] - error_edges[0]);
      return runLine(run, middles(error_edges), error_counts.map((count) => count / total), { hoverinfo: "x+name" });
    }),
    x: { title: "Prediction minus truth" }, y: { title: "How common", showticklabels: false, rangemode: "tozero" }, shapes: [upright(0)],
  }),

  errorBySize: ({ field, label }) => ({
    traces: drawnOf("residuals").reverse().flatMap((found) => withRepeats(found, found.band_truth, found[field], (own) => own[field])),
    x: { title: "Truth" }, y: { title: label, rangemode: "tozero", zeroline: true, zerolinecolor: shade("run-0") },
  }),

  cutoffs: ({ family, label }) => ({
    traces: drawnOf("cutoffs").reverse()
      .flatMap((found) => withRepeats(found, found.cutoffs.map(String), found.values[family], (own) => own[family])),
    x: { title: "Results read", type: "category" }, y: { title: label, rangemode: "tozero" },
  }),
};
