// Sorting a table by a column.

import { all, button, first } from "./dom.js";
import { recall, remember } from "./memory.js";

/**
 * The first click puts the best first, and each later one reverses the order.
 * @param {HTMLTableCellElement} heading
 */
function risesNext(heading) {
  const order = heading.getAttribute("aria-sort");
  if (order) return order === "descending";
  return heading.cellIndex === 0 || ["lower", "zero", "target"].includes(heading.dataset.better);
}

/**
 * The first column holds names, and the others numbers. Undefined numbers stay last either way.
 * @param {HTMLTableCellElement} heading
 * @param {boolean} rising
 * @returns {(a: HTMLElement, b: HTMLElement) => number}
 */
function cellComparer(heading, rising) {
  const sign = rising ? 1 : -1;
  if (heading.cellIndex === 0) {
    return (a, b) => sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
  }
  const numberIn = (cell) => {
    const value = Number(cell.dataset.sort ?? cell.dataset.value);
    return heading.dataset.best ? Math.abs(value - Number(heading.dataset.best)) : value;
  };
  return (a, b) => {
    const left = numberIn(a);
    const right = numberIn(b);
    const undefinedLast = Number(Number.isNaN(left)) - Number(Number.isNaN(right));
    return undefinedLast || sign * (left - right) || 0;
  };
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @param {boolean} rising
 */
function sortRows(table, heading, rising) {
  for (const sorted of all("[aria-sort]", table)) sorted.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const compare = cellComparer(heading, rising);
  const column = heading.cellIndex;
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
  const tools = table.closest(".table").nextElementSibling;
  if (!table.classList.contains("unfolded")) first(".unfold", tools)?.click();
}

/**
 * Give each heading a button, and restore the order that the reader last chose.
 * @param {HTMLTableElement} table
 * @param {string} name
 */
export function makeSortable(table, name) {
  const memoryKey = `order of ${name}`;
  /** @type {HTMLTableCellElement[]} */
  const headings = all("thead th:not([data-plain])", table);
  for (const heading of headings) {
    const title = heading.textContent;
    const sort = () => {
      const rising = risesNext(heading);
      sortRows(table, heading, rising);
      remember(memoryKey, { title, rising });
    };
    heading.append(button("", sort, { className: "sort", ariaLabel: `Sort by ${title}` }));
    const kept = recall(memoryKey);
    if (kept?.title === title) sortRows(table, heading, kept.rising);
  }
}
