// Drawing one chart with Plotly, in the page's theme. A figure's `data-chart` names the function that describes it.

import { shade } from "./chart-parts.js";
import { differences, runDifferences } from "./differences-chart.js";
import { first } from "./dom.js";
import { effect, learning, parallel, tradeoff } from "./experiment-charts.js";
import { history } from "./history-chart.js";
import { progress } from "./progress-chart.js";
import { trend, volume } from "./trend-chart.js";

/** @import { PlotlyOptions, TaskCharts } from "./types.js" */

export const PRINT_WIDTHS = { wide: 680, half: 325 };

/** @type {TaskCharts["figures"]} */
const figures = { differences, effect, history, learning, parallel, progress, runDifferences, tradeoff, trend, volume };

/** @param {TaskCharts[]} taskCharts Of two figures with one name, the later is used. */
export function addFigures(taskCharts) {
  for (const charts of taskCharts) Object.assign(figures, charts.figures);
}

/** @param {HTMLElement} figure */
export function titleOf(figure) {
  return first("figcaption b", figure).textContent;
}

/** @param {PlotlyOptions} axis */
function themedAxis({ title, ...options }) {
  return {
    title: { text: title, standoff: 8 },
    gridcolor: shade("wash"),
    linecolor: shade("rule"),
    zeroline: false,
    automargin: true,
    fixedrange: true,
    ...options,
  };
}

/** @param {number} width */
function themedLayout(width) {
  const isForPaper = Object.values(PRINT_WIDTHS).includes(width);
  return {
    width,
    height: isForPaper ? 220 : 300, // so that two sections fit on a sheet
    margin: { l: 10, r: 12, t: 8, b: 10 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 11.5, color: shade("soft") },
    paper_bgcolor: shade("paper"),
    plot_bgcolor: shade("paper"),
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: "closest",
    hoverlabel: { namelength: -1 },
    dragmode: false,
  };
}

function nothingToDraw() {
  const note = { text: "None of these runs has this.", xref: "paper", yref: "paper", x: 0.5, y: 0.5, showarrow: false };
  return { annotations: [note], xaxis: { visible: false }, yaxis: { visible: false } };
}

/**
 * Draw the figure, unless it is hidden or about to be replaced.
 * @param {HTMLElement} figure
 * @param {number} [width]
 */
export function drawChart(figure, width = first(".plot", figure).clientWidth) {
  if (!width || figure.closest("[aria-busy]")) return;
  const describe = figures[figure.dataset.chart];
  const points = /** @type {never} Each figure declares its own. */ (JSON.parse(figure.dataset.points));
  const { traces, x = {}, y = {}, ...overrides } = describe(points, width);
  const isEmpty = !traces.some(({ hoverinfo }) => hoverinfo !== "skip");
  if (isEmpty) Object.assign(overrides, nothingToDraw());
  const layout = { ...themedLayout(width), xaxis: themedAxis(x), yaxis: themedAxis(y), ...overrides };
  Plotly.react(first(".plot", figure), traces, layout, { displayModeBar: false, showSendToCloud: false });
  figure.dataset.drawn = String(width);
}
