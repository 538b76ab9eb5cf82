// Keeping the reader's place through a reload: which parts were unfolded, and how far down its section the window was.

import { all } from "./dom.js";
import { recall, remember } from "./memory.js";

const BELOW_THE_SWITCH = 100; // pixels

export function sectionBeingRead() {
  return all("main > section").find((section) => section.getBoundingClientRect().bottom > BELOW_THE_SWITCH);
}

/** @returns {HTMLDetailsElement[]} */
function folds() {
  return all("main details");
}

function rememberPlace() {
  const section = sectionBeingRead();
  if (!section) return;
  const unfolded = all("main table").map((table) => table.classList.contains("unfolded"));
  const open = folds().map((details) => details.open);
  remember("place", { section: section.id, top: section.getBoundingClientRect().top, open, unfolded });
}

function isReload() {
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return visit?.type === "reload";
}

/** Call this once the page shows what its address names. A fresh visit starts where its link says. */
export function keepPlace() {
  addEventListener("pagehide", rememberPlace);
  const place = isReload() && recall("place");
  if (!place) return;
  history.scrollRestoration = "manual"; // The browser's own would measure a page that is not yet unfolded.
  for (const [index, details] of folds().entries()) details.open = place.open[index] ?? details.open;
  for (const [index, table] of all("main table").entries()) {
    const unfold = table.closest(".table")?.nextElementSibling?.querySelector(".unfold");
    if (place.unfolded[index]) /** @type {HTMLElement} */ (unfold)?.click();
  }
  const section = document.getElementById(place.section);
  if (section) scrollBy(0, section.getBoundingClientRect().top - place.top);
}
