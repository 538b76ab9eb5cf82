// Starting a site's pages, and a history's index.

import { all, first } from "reportgen/dom.js";
import { unpack } from "reportgen/unpack.js";
import { showRuns } from "./run-table.js";

/** If the job that writes the page has died, nothing else can say that a project has stopped. */
function showWhatHoldsToday() {
  const today = new Date().toISOString().slice(0, 10);
  for (const part of all("[data-since], [data-until]")) {
    const { since = today, until = "9999" } = part.dataset;
    part.hidden = today < since || today >= until;
  }
}

export async function main() {
  document.documentElement.classList.add("js");
  showWhatHoldsToday();
  if (first("#run-table")) await showRuns(first("#run-table"), JSON.parse(await unpack("packed-runs")));
  document.documentElement.dataset.ready = "";
}
