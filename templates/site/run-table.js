// The table of every run that a project has had: filtering it, sorting it, and ticking two. The address keeps all three.

import { readAddress, writeAddress } from "reportgen/address.js";
import { all, button, element } from "reportgen/dom.js";
import { searchOf } from "reportgen/run-filter.js";
import { compare } from "./comparison.js";
import { columnsOf, rowOf } from "./run-columns.js";

/** @import { KnownRun, Runs } from "./types.js" */

const FIRST_ROWS = 15;
const MORE_ROWS = 100;

class RunTable {
  /** @param {Runs} data */
  constructor(data) {
    this.data = data;
    this.columns = columnsOf(data);
    this.byLabel = new Map(data.runs.map((run) => [run.label, run]));
    this.search = searchOf(data.ranking.map((place) => this.searchable(data.runs[place])));
    this.mostRows = FIRST_ROWS;
    /** @type {KnownRun[]} */
    this.chosen = [];
    /** A column's key, after a minus if the order falls; or nothing for best first. */
    this.order = "";

    this.input = element("input", {
      type: "search",
      className: "filter",
      placeholder: "Filter by name, or as in lr < 0.01",
      ariaLabel: "Filter the runs",
      oninput: () => this.change({ filter: this.input.value }),
    });
    this.status = element("span", { className: "aside", role: "status" });
    this.panel = element("div", { id: "chosen", ariaLive: "polite" });
    this.head = element("tr", {}, ...this.columns.map((column) => this.headingOf(column)));
    this.body = element("tbody");
    this.more = button("Show more", () => this.showMore(), { className: "unfold" });
  }

  get parts() {
    const table = element("table", { className: "board" }, element("thead", {}, this.head), this.body);
    return [
      this.panel,
      element("div", { className: "filtering-box" }, this.input, this.status),
      element("div", { className: "table", role: "group", ariaLabel: "Every run", tabIndex: 0 }, table),
      element("div", { className: "tools" }, this.more),
    ];
  }

  /** @param {KnownRun} run */
  searchable(run) {
    const figures = this.data.measures.map(({ name }, at) => [name, run.figures[at]]).reverse();
    const values = { date: run.first, test_set: run.testSet, ...Object.fromEntries(figures), ...run.params };
    return { name: run.name, values, run };
  }

  headingOf({ key, title, className, risesFirst }) {
    const sort = () => {
      const rises = this.order.replace(/^-/, "") === key ? this.order !== key : risesFirst;
      this.change({ sort: rises ? key : `-${key}` });
    };
    const sorter = button("", sort, { className: "sort", ariaLabel: `Sort by ${title}` });
    return element("th", { scope: "col", className: `long ${className}` }, title, sorter);
  }

  /** @param {{ filter?: string, sort?: string }} changes */
  change(changes) {
    writeAddress(changes);
    this.order = changes.sort ?? this.order;
    this.mostRows = FIRST_ROWS;
    this.showRows();
  }

  showMore() {
    this.mostRows += MORE_ROWS;
    this.showRows();
  }

  /** @param {KnownRun[]} runs Those that lack the value stay last either way. */
  sorted(runs) {
    const column = this.columns.find(({ key }) => key === this.order.replace(/^-/, ""));
    const sign = this.order.startsWith("-") ? -1 : 1;
    for (const [at, heading] of all("th", this.head).entries()) {
      heading.ariaSort = this.columns[at] === column ? (sign > 0 ? "ascending" : "descending") : null;
    }
    if (!column) return runs;
    const { sortedBy } = column;
    const known = runs.filter((run) => sortedBy(run) !== null);
    known.sort((a, b) => sign * (Number(sortedBy(a) > sortedBy(b)) - Number(sortedBy(a) < sortedBy(b))));
    return [...known, ...runs.filter((run) => sortedBy(run) === null)];
  }

  showRows() {
    const { kept, complaint } = this.search(this.input.value);
    const runs = this.sorted(kept.map(({ run }) => run));
    const total = this.data.runs.length.toLocaleString("en");
    const count = this.input.value.trim() ? `${runs.length.toLocaleString("en")} of ${total}` : total;
    this.status.textContent = complaint || `${count} ${this.data.runs.length === 1 ? "run" : "runs"}`;
    this.body.replaceChildren(...runs.slice(0, this.mostRows).map((run) => rowOf(run, this.columns, this.tickOf(run))));
    this.more.hidden = runs.length <= this.mostRows;
    this.showTicks();
  }

  /** @param {KnownRun} run A third tick takes the place of the second, so that one run can be set against many. */
  tickOf(run) {
    const tick = element("input", {
      type: "checkbox",
      name: "run",
      value: run.label,
      ariaLabel: `Choose ${run.label}`,
    });
    tick.onchange = () =>
      this.choose(tick.checked ? [...this.chosen.slice(0, 1), run] : this.chosen.filter((other) => other !== run));
    return tick;
  }

  /** @param {KnownRun[]} runs */
  async choose(runs) {
    this.chosen = runs;
    writeAddress({ run: runs.map(({ label }) => label) });
    this.showTicks();
    await this.showPanel();
  }

  showTicks() {
    /** @type {HTMLInputElement[]} */
    const ticks = all("input", this.body);
    for (const tick of ticks) {
      tick.checked = this.chosen.some(({ label }) => label === tick.value);
      tick.closest("tr").classList.toggle("chosen", tick.checked);
    }
  }

  async showPanel() {
    const runs = this.chosen;
    if (!runs.length) return this.panel.replaceChildren();
    const parts = runs.length === 2 ? await compare(this.data, runs) : [];
    if (runs !== this.chosen) return;
    const prompt = parts.length ? "" : `“${runs[0].label}” is ticked. Tick another to see the two side by side. `;
    const clear = button("Untick all", () => this.choose([]), { className: "link" });
    this.panel.replaceChildren(...parts, element("p", { className: "aside" }, prompt, clear));
    if (parts.length) this.panel.scrollIntoView({ block: "nearest" });
  }

  async followAddress() {
    const keys = readAddress();
    if (!keys.size && location.hash.length > 1) return; // A plain link to a section changes nothing.
    this.input.value = keys.get("filter") ?? "";
    this.order = keys.get("sort") ?? "";
    const named = [...new Set(keys.getAll("run"))].map((label) => this.byLabel.get(label));
    this.chosen = named.filter(Boolean).slice(0, 2);
    this.showRows();
    if (keys.size) this.input.closest("section").scrollIntoView();
    await this.showPanel();
  }
}

/**
 * @param {HTMLElement} holder
 * @param {Runs} data
 */
export async function showRuns(holder, data) {
  const table = new RunTable(data);
  holder.append(...table.parts);
  table.showRows();
  addEventListener("hashchange", () => table.followAddress());
  await table.followAddress();
}
