// Prepares the static page for printing as a PDF.

import { all, element, first } from "reportgen/dom.js";
import { openFoldsForPrint } from "reportgen/printed-folds.js";

/**
 * Move a folded part of the verdict to after `place`, and leave a line that says so.
 * @param {HTMLElement} details
 * @param {Element} place
 */
function postpone(details, place) {
  const summary = first("summary", details);
  const pointer = element("p", { className: "aside moved" }, `${summary.textContent} (see below)`);
  const heading = details.closest(".notice")?.firstElementChild.textContent;
  if (heading) summary.textContent = `${heading}, continued`;
  details.classList.add("printed");
  details.replaceWith(pointer);
  place.after(details);
}

/**
 * The first page must stand alone, so the verdict's long lists wait until after the first table.
 * @param {HTMLElement} report
 */
function postponeLongLists(report) {
  const section = first("[data-block='sets'], [data-block='leaderboard']", report);
  const table = section && first(":scope > .table, :scope > figure", section);
  if (!table) return;
  let end = table;
  while (end.nextElementSibling?.matches(".aside")) end = /** @type {HTMLElement} */ (end.nextElementSibling);
  for (const details of all("[data-block='verdict'] details", report).reverse()) postpone(details, end);
}

export function main() {
  for (const report of all(".report")) postponeLongLists(report);
  // Chrome leaves buttons out of a table's repeated header.
  for (const term of all(".term")) term.replaceWith(term.textContent);
  openFoldsForPrint();
}
