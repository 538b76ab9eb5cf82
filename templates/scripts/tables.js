// The controls around a table: unfolding, copying, saving, filtering and sorting, and a hint that it scrolls.

import { button, element, first, saveFile } from "./dom.js";
import { toDelimited } from "./table-data.js";
import { makeFilter } from "./table-filter.js";
import { makeSortable } from "./table-sort.js";

const BYTE_ORDER_MARK = "\ufeff";

/** @param {ResizeObserverEntry[]} entries */
function markThoseThatScroll(entries) {
  for (const { target } of entries) {
    const box = target.closest(".table");
    const scrolls = box.scrollWidth > box.clientWidth + 1;
    box.classList.toggle("fits", !scrolls);
    box.classList.toggle("scrolls", scrolls);
  }
  // Column names stick just under the switch, whose height changes with the window as the tables' widths do.
  document.documentElement.style.setProperty("--switch-height", `${first("#switch")?.offsetHeight ?? 0}px`);
}

// The marks change the tables' sizes, which an observer may not do before the next frame.
const scrollHints = new ResizeObserver((entries) => requestAnimationFrame(() => markThoseThatScroll(entries)));

/** @param {HTMLTableElement} table */
function unfoldButton(table) {
  const showAll = `Show all ${table.tBodies[0].rows.length}`;
  const toggle = (pressed) => {
    const isUnfolded = table.classList.toggle("unfolded");
    pressed.textContent = isUnfolded ? "Show fewer" : showAll;
  };
  return button(showAll, toggle, { className: "unfold" });
}

/**
 * @param {HTMLElement} box
 * @param {string} name
 */
function copyButton(box, name) {
  const copy = async (pressed) => {
    await navigator.clipboard.writeText(toDelimited(box, "\t"));
    pressed.textContent = "Copied";
    setTimeout(() => pressed.replaceChildren("Copy"), 1500);
  };
  return button("Copy", copy, { ariaLabel: `Copy: ${name}` });
}

/**
 * @param {HTMLElement} box
 * @param {string} name
 */
function saveButton(box, name) {
  const save = () => {
    const csv = BYTE_ORDER_MARK + toDelimited(box, ",");
    saveFile(`data:text/csv;charset=utf-8,${encodeURIComponent(csv)}`, name, "csv");
  };
  return button("Save CSV", save, { ariaLabel: `Save CSV: ${name}` });
}

/** @param {HTMLElement} box The element around the table, which scrolls. */
export function enhanceTable(box) {
  const table = box.querySelector("table");
  const name = box.getAttribute("aria-label");
  const tools = element("div", { className: "tools" });
  if (table.querySelector(".more")) tools.append(unfoldButton(table));
  if (navigator.clipboard) tools.append(copyButton(box, name));
  tools.append(saveButton(box, name));

  const holder = element("div");
  box.replaceWith(holder);
  holder.append(box, tools);
  scrollHints.observe(box);
  scrollHints.observe(table);
  if (table.classList.contains("filtered")) holder.before(makeFilter(table));
  if (table.classList.contains("sortable")) makeSortable(table, name);
}
