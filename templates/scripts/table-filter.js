// The search box above a long leaderboard.

import { writeAddress } from "./address.js";
import { all, element } from "./dom.js";
import { searchOf } from "./run-filter.js";
import { shown } from "./shown.js";

function searchableRuns() {
  const { runs } = shown.view;
  const measures = shown.view.measures.filter((_, at) => runs.every(({ figures }) => at < figures.length));
  return runs.map(({ name, place, figures }) => {
    const byMetric = Object.fromEntries(measures.map((measure, at) => [measure.name, figures[at]]));
    return { name, place, values: { ...byMetric, ...shown.report.params[name] } };
  });
}

/** @param {HTMLTableElement} table */
export function makeFilter(table) {
  const search = searchOf(searchableRuns());
  const rows = all("[data-place]", table);
  const status = element("span", { className: "aside", role: "status" });
  const input = element("input", {
    type: "search",
    className: "filter",
    placeholder: "Filter by name, or as in lr < 0.01",
    ariaLabel: "Filter the runs",
    value: shown.filter,
  });
  const apply = () => {
    const { kept, complaint } = search(input.value);
    const places = new Set(kept.map(({ place }) => String(place)));
    for (const row of rows) row.hidden = !places.has(row.dataset.place);
    const isFiltering = input.value.trim() !== "";
    table.classList.toggle("filtering", isFiltering);
    const count = rows.filter((row) => !row.hidden).length;
    status.textContent = isFiltering ? complaint || `${count} of ${rows.length} runs` : "";
  };
  input.oninput = () => {
    shown.filter = input.value;
    writeAddress({ filter: input.value });
    apply();
  };
  apply();
  return element("div", { className: "filtering-box" }, input, status);
}
