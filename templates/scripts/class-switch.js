// Showing one positive class of a report.

import { enhance, refreshStaleBlocks, showView } from "./blocks.js";
import { all, element, first } from "./dom.js";
import { shown } from "./shown.js";

/** @import { BriefClass, Report } from "./types.js" */

/** @type {Report} */
let report;

/**
 * Start on a report whose HTML, for its first class, already stands in the page.
 * @param {Report} opened
 */
export function openReport(opened) {
  report = opened;
  shown.report = report;
  shown.view = report.views[0];
  enhance(first("#page"));
}

/** List the classes in the order of the switch: those with a view of their own come first. */
export function classNames() {
  return [...report.views.map((view) => view.positive), ...report.others.map(([name]) => name)];
}

/** @param {number} index */
export function hasOwnView(index) {
  return index < report.views.length;
}

/** @param {[text: string, interval: string, verdict: string | null]} figures */
function briefCell([text, interval, verdict]) {
  const cell = element("td", {}, text, element("small", {}, interval));
  if (verdict) cell.append(element("small", { className: verdict }, verdict));
  return cell;
}

/**
 * A class without a view of its own gets one table.
 * @param {BriefClass} briefClass
 */
function showBrief([name, figuresByRun]) {
  showView(report.views[0]);
  refreshStaleBlocks();
  first("#brief h2").textContent = `How the runs do on “${name}”`;
  for (const [index, row] of all("#brief tbody tr").entries()) {
    row.replaceChildren(row.firstElementChild, ...figuresByRun[index].map(briefCell));
  }
  first("#brief .table").dataset.positive = name;
}

/** @param {number} index Among `classNames()`. */
export function showClass(index) {
  if (hasOwnView(index)) showView(report.views[index]);
  else showBrief(report.others[index - report.views.length]);
  first("#brief")?.toggleAttribute("hidden", hasOwnView(index));
  /** @type {HTMLInputElement[]} */
  const controls = all('[name="positive"]');
  for (const control of controls) {
    if (control.type === "radio") control.checked = Number(control.value) === index;
    else control.value = String(index);
  }
}
