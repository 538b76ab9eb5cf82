// The trend's two menus, which choose the measure and the slice that its first charts show.

import { all, announce, first } from "./dom.js";
import { drawChart } from "./draw-chart.js";
import { shown } from "./shown.js";

/** The choice outlasts a change of the positive class, which replaces the menus. */
const chosen = { metric: "", slice: "" };

/**
 * @param {HTMLElement} section
 * @param {string} name
 * @returns {HTMLSelectElement | null}
 */
function menu(section, name) {
  return section.querySelector(`[name="trend-${name}"]`);
}

/**
 * @param {HTMLElement} figure
 * @param {string} title
 */
function retitle(figure, title) {
  figure.dataset.subject = title;
  delete figure.dataset.claim;
  first("figcaption b", figure).textContent = title;
  first(".plot", figure).ariaLabel = title;
}

/** @param {HTMLElement} section */
function showChoice(section) {
  const metrics = menu(section, "metric");
  const slices = menu(section, "slice");
  const ofTheMetric = shown.trend.filter(
    ({ metric, positive }) => metric === metrics.value && (positive === null || positive === shown.view.positive),
  );
  const known = new Set(ofTheMetric.map((line) => line.slice));
  for (const option of slices?.options ?? []) option.disabled = !known.has(option.value);
  if (slices && !known.has(slices.value)) slices.value = "";
  Object.assign(chosen, { metric: metrics.value, slice: slices?.value ?? "" });

  const subject = metrics.selectedOptions[0].text + (chosen.slice && ` in “${chosen.slice}”`);
  for (const figure of all('[data-chart="trend"]', section)) {
    const points = JSON.parse(figure.dataset.points);
    if (points.kind !== "level" && points.kind !== "difference") continue;
    const lines = ofTheMetric.filter(({ kind, slice }) => kind === points.kind && slice === chosen.slice);
    figure.dataset.points = JSON.stringify({ ...points, lines });
    if (points.kind === "level") retitle(figure, `${subject}, ${points.every} by ${points.every}`);
    if (figure.dataset.drawn) drawChart(figure);
  }
  return subject;
}

/** @param {HTMLElement} root Fresh HTML, which may hold the trend. */
export function enhanceTrend(root) {
  const metrics = menu(root, "metric");
  if (!metrics) return;
  const section = metrics.closest("section");
  const slices = menu(section, "slice");
  for (const control of [metrics, slices].filter(Boolean)) {
    control.onchange = () => announce(`Showing ${showChoice(section)}`);
  }
  if (!chosen.metric) return;
  metrics.value = chosen.metric;
  if (slices) slices.value = chosen.slice;
  showChoice(section);
}
