// The charts of an experiment: settings, trade-offs and learning curves.

const inOrder = (names) => [...new Set(names)].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
const settingAxis = ({ label, type, x }) => ({
  title: plain(label), type,
  ...(type === "category" ? { categoryarray: inOrder(x).map((name) => plain(name)) } : numberTicks(x, type)),
});
const ticksAt = (tickvals) => ({ tickvals, ticktext: tickvals.map((value) => String(Number(value.toPrecision(3)))) });

// A few values are named as they are. A log axis gets whole numbers, where Plotly would write a bare 2 for 0.002.
function numberTicks(values, type) {
  const known = [...new Set(values.filter((value) => value !== null))];
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const scale = type === "log" ? Math.log : Number;
  const apart = (a, b) => a === b || Math.abs(scale(a) - scale(b)) > (scale(high) - scale(low)) / 12;
  if (known.length <= 7 && known.every((a) => known.every((b) => apart(a, b)))) return ticksAt(known);
  if (type !== "log") return { exponentformat: "SI", minexponent: 5 };
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const stride = Math.ceil((last - first) / 6);
  const powers = Array.from({ length: (last - first) / stride + 1 }, (_, at) => 10 ** (first + at * stride));
  return ticksAt(powers.flatMap((power) => (high > 300 * low ? [power] : [power, 3 * power])));
}

const runDots = ({ type, x, y, runs }, marker) => ({
  x: type === "category" ? x.map((name) => plain(name)) : x, y, text: runs.map((run) => plain(run)), mode: "markers", cliponaxis: false,
  hovertemplate: "%{text}: %{x}, %{y:.4~g}<extra></extra>", showlegend: false, marker,
});

// Where each value stands between 0 and 1, and a few values to name along the axis.
function placed({ type, x }) {
  if (type === "category") {
    const names = inOrder(x);
    const place = (name) => names.indexOf(name) / Math.max(names.length - 1, 1);
    return { places: x.map(place), ticks: names.slice(0, 8).map((name) => [place(name), plain(name, 12)]) };
  }
  const scale = type === "log" ? Math.log : Number;
  const known = [...new Set(x.filter((value) => value !== null))].sort((a, b) => a - b);
  const [low, high] = [scale(known[0]), scale(known.at(-1))];
  const place = (value) => (value === null ? null : (scale(value) - low) / (high - low || 1));
  const named = known.length <= 4 ? known : [known[0], known.at(-1)];
  return { places: x.map(place), ticks: named.map((value) => [place(value), String(Number(value.toPrecision(3)))]) };
}

Object.assign(FIGURES, {
  effect: (points) => ({
    traces: [runDots(points, { color: shade("run-2"), size: 8, opacity: 0.65 })], x: settingAxis(points), height: 210,
  }),

  parallel({ axes, runs }, width) {
    const columns = axes.map(placed);
    const lines = (from, to, line) => ({
      x: runs.slice(from, to).flatMap(() => [...axes.keys(), null]),
      y: runs.slice(from, to).flatMap((_, at) => [...columns.map(({ places }) => places[from + at]), null]),
      text: runs.slice(from, to).flatMap((run) => Array(axes.length + 1).fill(plain(run))),
      mode: "lines", hoverinfo: "text", showlegend: false, line,
    });
    const best = Math.ceil(runs.length / 5);
    return {
      traces: [
        lines(best, runs.length, { color: `${shade("run-0")}55`, width: 1 }),
        lines(1, best, { color: shade("run-2"), width: 1.5 }),
        lines(0, 1, { color: shade("ink"), width: 2.5 }),
      ],
      x: {
        tickvals: [...axes.keys()], range: [-0.35, axes.length - 0.65], gridcolor: shade("run-0"), tickfont: { color: shade("ink") },
        ticktext: axes.map(({ label }) => wrapped(label, Math.max(Math.round(width / axes.length / 7.5), 6)).join("<br>")),
      },
      y: { visible: false, range: [-0.08, 1.08] },
      annotations: columns.flatMap(({ ticks }, at) =>
        ticks.map(([y, text]) => ({ x: at, y, text, showarrow: false, bgcolor: shade("paper"), font: { size: 10 } })),
      ),
    };
  },

  tradeoff(points) {
    const { x, y, runs, front, pick, type } = points;
    const places = front.map((run) => runs.indexOf(run));
    const marked = { ...points, x: places.map((at) => x[at]), y: places.map((at) => y[at]), runs: front };
    const named = [...new Set([pick, front[0]])].filter((run) => runs.includes(run));
    return {
      traces: [
        runDots(points, { color: shade("run-0"), size: 7 }),
        { ...runDots(marked, { color: shade("run-2"), size: 10 }), mode: "lines+markers", line: { color: shade("run-2"), width: 1.5, shape: "vh" } },
      ],
      x: settingAxis(points), y: { title: plain(points.measure) }, margin: { l: 10, r: 12, t: 26, b: 10 },
      annotations: named.map((run) => ({
        text: `${run === pick ? "Pick" : "Leader"}: ${plain(run, 24)}`, y: y[runs.indexOf(run)], font: { color: shade("ink") },
        x: type === "log" ? Math.log10(x[runs.indexOf(run)]) : x[runs.indexOf(run)],
        arrowcolor: shade("soft"), arrowwidth: 1, arrowhead: 0, standoff: 6, ax: -20, ay: -22,
      })),
    };
  },

  learning({ metric, label }) {
    const found = drawnOf("learning_curve").filter((curve) => curve.metric === metric).reverse();
    const bands = found.filter(({ low }) => low).map(({ run, steps, low, high }) => ({
      x: [...steps, ...steps.toReversed()], y: [...high, ...low.toReversed()], connectgaps: true,
      fill: "toself", fillcolor: `${runColour(run)}26`, mode: "none", hoverinfo: "skip", showlegend: false,
    }));
    const values = found.flatMap((curve) => curve.values).filter((value) => value !== null);
    const wide = Math.min(...values) > 0 && Math.max(...values) > 30 * Math.min(...values);
    return {
      traces: [...bands, ...found.map(({ run, steps, values }) => runLine(run, steps, values))],
      x: { title: found[0].axis }, y: { title: plain(label), ...(wide ? { type: "log", ...numberTicks(values, "log") } : {}) },
    };
  },
});
