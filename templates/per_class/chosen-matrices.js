// The confusion matrices of the runs that the reader has ticked, made from the first that the page has.

import { all, element, first } from "reportgen/dom.js";
import { runLabel } from "reportgen/run-choice.js";
import { chosenRuns, shown } from "reportgen/shown.js";
import { formatNumber } from "./explorer-words.js";

/**
 * @param {HTMLTableRowElement} row
 * @param {number[]} counts
 */
function fillRow(row, counts) {
  const total = counts.reduce((sum, count) => sum + count);
  for (const [at, cell] of all("td", row).entries()) {
    const count = counts[at];
    const share = total ? count / total : 0;
    const isNearAnEnd = share % 1 !== 0 && Math.min(share, 1 - share) < 0.05;
    const rate = formatNumber(share, { style: "percent", maximumFractionDigits: isNearAnEnd ? 2 : 0 });
    Object.assign(cell.dataset, { value: count, share });
    cell.style.setProperty("--share", share.toFixed(2));
    first(".count", cell).textContent = formatNumber(count, { maximumFractionDigits: count < 100 ? 1 : 0 });
    first(".rate", cell).textContent = total ? rate : "–";
  }
}

/**
 * @param {HTMLTableElement} model
 * @param {import("reportgen/types.js").Run} run
 */
function twoByTwo(model, { name, counts: { tp, fp, fn, tn } }) {
  const table = /** @type {HTMLTableElement} */ (model.cloneNode(true));
  table.dataset.run = name;
  table.caption.replaceChildren(runLabel(name));
  fillRow(table.tBodies[0].rows[0], [tp, fn]);
  fillRow(table.tBodies[0].rows[1], [fp, tn]);
  return table;
}

/**
 * @param {HTMLTableElement} model
 * @param {string} name
 * @param {number[][]} cells A last column beyond the classes holds answers that are none.
 */
function allClasses(model, name, cells) {
  const table = /** @type {HTMLTableElement} */ (model.cloneNode(true));
  const [head, ...rows] = table.rows;
  for (const row of table.rows) row.cells[cells.length + 1]?.remove();
  if (cells[0].length > cells.length) head.append(element("th", { scope: "col" }, "other"));
  for (const [truth, row] of rows.entries()) {
    if (cells[0].length > cells.length) row.append(row.cells[1].cloneNode(true));
    fillRow(row, cells[truth]);
    for (const [said, cell] of all("td", row).entries()) {
      cell.className = said === truth ? "right" : cells[truth][said] ? "wrong" : "none";
    }
  }
  const box = element(
    "div",
    { className: "table", role: "group", ariaLabel: `All classes: ${name}`, tabIndex: 0 },
    table,
  );
  return element("details", { open: true }, element("summary", {}, `All classes: ${name}`), box);
}

/** @param {HTMLElement} root */
export function showChosenMatrices(root) {
  const holder = first("#chosen-matrices", root);
  if (!holder) return;
  /** @type {HTMLTableElement[]} */
  const [small, full] = [first(".usual .matrix:not(.full)", root), first(".usual .matrix.full", root)];
  const runs = chosenRuns().filter((run) => run.counts);
  const withCells = runs.filter(({ name }) => full && Object.hasOwn(shown.report.matrices, name));
  holder.replaceChildren(
    element("div", { className: "tiles" }, ...runs.map((run) => twoByTwo(small, run))),
    ...withCells.map(({ name }) => allClasses(full, name, shown.report.matrices[name])),
  );
}
