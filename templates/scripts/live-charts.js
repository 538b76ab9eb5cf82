// When charts are drawn: as they come into view, after a resize or a change of theme, for print, and as images.

import { plainText } from "./chart-parts.js";
import { all, button, element, first, saveFile } from "./dom.js";
import { drawChart, PRINT_WIDTHS, titleOf } from "./draw-chart.js";
import { openFoldsForPrint } from "./printed-folds.js";
import { shown } from "./shown.js";
import { unpack } from "./unpack.js";

/** @import { Plot } from "./types.js" */

/** @type {Promise<void> | undefined} */
let plotlyLoaded;

function loadPlotly() {
  plotlyLoaded ??= unpack("packed-plotly").then((text) => document.head.append(element("script", { text })));
  return plotlyLoaded;
}

/** @param {IntersectionObserverEntry[]} entries */
async function drawThoseInView(entries) {
  for (const entry of entries.filter(({ isIntersecting }) => isIntersecting)) {
    const figure = /** @type {HTMLElement} */ (entry.target);
    await loadPlotly();
    await new Promise((resume) => setTimeout(resume)); // Let the page answer clicks between charts.
    if (figure.isConnected && !figure.dataset.drawn) drawChart(figure);
  }
}

const viewport = new IntersectionObserver(drawThoseInView, { rootMargin: "200px" });

/**
 * An image travels alone, so it takes its title, its note, the class and a legend with it.
 * @param {HTMLElement} figure
 */
async function saveImage(figure) {
  await loadPlotly();
  drawChart(figure);
  /** @type {Plot} */
  const plot = first(".plot", figure);
  const positive = shown.view.positive === null ? "" : `Positive class: ${shown.view.positive}.`;
  const about = `${first("figcaption > span", figure)?.textContent ?? ""} ${positive}`.trim();
  const text = `${plainText(titleOf(figure), 110)}<br><sub>${plainText(about, 200)}</sub>`;
  const layout = {
    ...plot.layout,
    title: { text, font: { size: 14 } },
    margin: { t: 70 },
    showlegend: true,
    legend: {},
  };
  const image = await Plotly.toImage({ data: plot.data, layout }, { width: 900, height: 520, scale: 2 });
  saveFile(image, titleOf(figure), "png");
}

/** @param {HTMLElement} figure */
export function enhanceChart(figure) {
  const title = titleOf(figure);
  Object.assign(first(".plot", figure), { role: "img", ariaLabel: title });
  const save = button("Save image", () => saveImage(figure), { ariaLabel: `Save image: ${title}` });
  figure.append(element("div", { className: "tools" }, save));
  viewport.observe(figure);
}

/**
 * Free the charts of an element whose content is about to be replaced.
 * @param {HTMLElement} root
 */
export function forgetCharts(root) {
  for (const figure of all(".chart", root)) {
    viewport.unobserve(figure);
    if (figure.dataset.drawn) Plotly.purge(first(".plot", figure));
  }
}

function redrawForScreen() {
  if (document.documentElement.classList.contains("printing")) return;
  for (const figure of all(".chart[data-drawn]")) drawChart(figure);
}

function watchPrinting() {
  /** @type {HTMLDetailsElement[]} */
  let opened = [];
  addEventListener("beforeprint", () => {
    document.documentElement.classList.add("printing");
    opened = openFoldsForPrint();
    if (!window.Plotly) return;
    for (const figure of all(".chart:not(.scripted *)")) {
      drawChart(figure, figure.matches(".wide") ? PRINT_WIDTHS.wide : PRINT_WIDTHS.half);
    }
  });
  addEventListener("afterprint", () => {
    document.documentElement.classList.remove("printing");
    redrawForScreen();
    for (const details of opened) details.open = false;
  });
}

export function watchCharts() {
  let lastWidth = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== lastWidth) redrawForScreen();
    lastWidth = innerWidth;
  });
  matchMedia("(prefers-color-scheme: dark)").onchange = redrawForScreen;
  watchPrinting();
  // Printing cannot wait for Plotly, so it is unpacked soon after the first screen is up.
  setTimeout(loadPlotly, 600);
}
