// Ticking runs in the leaderboard, which puts them into the charts in place of the usual ones.

import { writeAddress } from "./address.js";
import { chartedRuns, colourPlace } from "./chart-parts.js";
import { all, announce, button, element, first } from "./dom.js";
import { drawChart } from "./draw-chart.js";
import { enhanceChart, forgetCharts } from "./live-charts.js";
import { chosenRuns, shown } from "./shown.js";
import { sideBySide } from "./side-by-side.js";

/** @import { Run, TaskCharts } from "./types.js" */

const COLOURS = 8;

/** @type {TaskCharts["showChosen"][]} */
const taskViews = [];

/** @param {TaskCharts[]} taskCharts */
export function addChosenViews(taskCharts) {
  taskViews.push(...taskCharts.map((charts) => charts.showChosen).filter(Boolean));
}

/** @param {string} name */
export function runLabel(name) {
  const style = `--run: var(--run-${colourPlace(name)})`;
  return element("span", { className: "run", style }, element("bdi", {}, name));
}

/** @param {string[]} names */
function choose(names) {
  shown.chosen = names;
  writeAddress({ run: names });
  showChosen(first("#page"));
  announce(names.length ? `The charts show the ${names.length} ticked` : "The charts show the usual runs");
}

/** @param {HTMLElement} root Fresh HTML, which may hold the leaderboard. */
export function addTicks(root) {
  const byPlace = new Map(shown.view.runs.filter((run) => run.choosable).map((run) => [String(run.place), run]));
  for (const row of all("[data-place]", root).filter(({ dataset }) => byPlace.has(dataset.place))) {
    const { name } = byPlace.get(row.dataset.place);
    const tick = element("input", { type: "checkbox", name: "run", value: name, ariaLabel: `Choose ${name}` });
    tick.onchange = () =>
      choose(tick.checked ? [...shown.chosen, name] : shown.chosen.filter((other) => other !== name));
    row.firstElementChild.prepend(tick);
  }
}

/**
 * @param {Run} earlier
 * @param {Run} later
 */
function verdictOn(earlier, later) {
  const { term: label } = shown.view.measures[0];
  const outcome = later.outcomes[earlier.rival];
  if (!outcome)
    return [`“${later.name}” beside “${earlier.name}”`, `No test says whether their ${label} really differs.`];
  const allowing = "That allows for the number of runs.";
  if (outcome === "u") {
    return [
      `“${later.name}” and “${earlier.name}” are too close to call on ${label}`,
      allowing,
      "It does not mean equal.",
    ];
  }
  const [better, worse] = outcome === "b" ? [later, earlier] : [earlier, later];
  return [`“${better.name}” clearly beats “${worse.name}” on ${label}`, allowing];
}

/** @param {HTMLElement} panel */
function showPanel(panel) {
  const runs = chosenRuns();
  if (!runs.length) return panel.replaceChildren();
  const grey = runs.length > COLOURS ? ` After the first ${COLOURS}, they are grey.` : "";
  const which = runs.length === 1 ? "the ticked run. Tick another to see the two side by side." : "the ticked runs.";
  const clear = button("Untick all", () => choose([]), { className: "link" });
  const sides = runs.map(({ name, figures }) => ({ name, figures, params: shown.report.params[name] ?? {} }));
  const pair =
    runs.length === 2 ? sideBySide(sides[0], sides[1], shown.view.measures, verdictOn(runs[0], runs[1])) : [];
  panel.replaceChildren(element("p", { className: "aside" }, `The charts below show ${which}${grey} `, clear), ...pair);
}

/**
 * A title that makes a claim is about the usual runs, so it gives way to a plain one.
 * @param {HTMLElement} figure
 */
function retitle(figure) {
  const title = first("figcaption b", figure);
  const isPlain = "claim" in figure.dataset;
  if (chosenRuns().length && !isPlain) {
    figure.dataset.claim = title.innerHTML;
    title.textContent = figure.dataset.subject;
  } else if (!chosenRuns().length && isPlain) {
    title.innerHTML = figure.dataset.claim;
    delete figure.dataset.claim;
  }
  first(".plot", figure).ariaLabel = title.textContent;
}

/**
 * @param {HTMLElement} holder
 * @param {[kind: string, title: string, note: string, points: unknown][]} charts As Python's Chart lists its fields.
 * @param {string} [className]
 */
function fillWithCharts(holder, charts, className = "") {
  const figureOf = ([chart, title, note, points]) => {
    const caption = element("figcaption", {}, element("b", {}, title), element("span", {}, note));
    const plot = element("div", { className: "plot" });
    const figure = element("figure", { className: `chart charted ${className}` }, caption, plot);
    Object.assign(figure.dataset, { chart, points: JSON.stringify(points) });
    return figure;
  };
  forgetCharts(holder);
  holder.replaceChildren(...charts.map(figureOf));
  for (const figure of all(".chart", holder)) enhanceChart(figure);
}

/**
 * Give each ticked run its own copy of a chart that shows one run.
 * @param {HTMLElement} holder
 */
function chartEachRun(holder) {
  const { eachRun: chart, needs, subject } = holder.dataset;
  const analyses = [...shown.view.analyses, ...shown.report.spare];
  const runs = chosenRuns().filter(({ name }) => analyses.some(({ kind, run }) => kind === needs && run === name));
  fillWithCharts(
    holder,
    runs.map(({ name }) => [chart, `${subject}: “${name}”`, "", { run: name }]),
  );
}

/** @param {HTMLElement} holder It has a finished chart for each run. */
function showReadyCharts(holder) {
  const charts = new Map(Object.entries(JSON.parse(holder.dataset.charts)));
  fillWithCharts(
    holder,
    chosenRuns()
      .map(({ name }) => charts.get(name))
      .filter(Boolean),
    "wide",
  );
}

/** @param {HTMLElement} legend */
function relabel(legend) {
  legend.dataset.usual ??= legend.innerHTML;
  if (chosenRuns().length) legend.replaceChildren(...chartedRuns().map(runLabel));
  else legend.innerHTML = legend.dataset.usual;
}

/**
 * Bring some HTML into line with the ticks.
 * @param {HTMLElement} root
 */
export function showChosen(root) {
  const names = chosenRuns().map((run) => run.name);
  document.documentElement.classList.toggle("choosing", names.length > 0);
  /** @type {HTMLInputElement[]} */
  const ticks = all('.board [name="run"]', root);
  for (const tick of ticks) {
    tick.checked = names.includes(tick.value);
    tick.closest("tr").classList.toggle("chosen", tick.checked);
  }
  for (const panel of all("#chosen", root)) showPanel(panel);
  for (const figure of all(".chart[data-subject]", root)) retitle(figure);
  for (const holder of all("[data-each-run]", root)) chartEachRun(holder);
  for (const holder of all("[data-charts]", root)) showReadyCharts(holder);
  for (const legend of all(".legend", root)) relabel(legend);
  for (const showForTask of taskViews) showForTask(root);
  for (const label of all(".run", root)) {
    const place = colourPlace(label.textContent);
    for (const part of [label, ...all(".span", label.closest("tr") ?? label)]) {
      part.style.setProperty("--run", `var(--run-${place})`);
    }
  }
  for (const figure of all(".chart[data-drawn]", root)) drawChart(figure);
}
