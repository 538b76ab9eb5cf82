// What the table of a project's runs shows of each.

import { element } from "reportgen/dom.js";
import { textOf } from "reportgen/run-filter.js";
import { writeNumber } from "reportgen/side-by-side.js";

/** @import { KnownRun, Runs } from "./types.js" */

/**
 * @typedef {object} Column
 * @property {string} key As the address names it.
 * @property {string} title
 * @property {string} className
 * @property {boolean} risesFirst
 * @property {(run: KnownRun) => string | number | null} sortedBy
 * @property {(run: KnownRun) => (string | Node)[]} content
 */

const MOST_MEASURES = 4;
const MOST_PARAMS = 6;

/**
 * Name the settings that are not the same for all runs that have them, or that only some have.
 * @param {KnownRun[]} runs
 */
function tellingParams(runs) {
  const names = new Set(runs.flatMap((run) => Object.keys(run.params)));
  const differs = (name) => runs.some((run) => textOf(run.params[name]) !== textOf(runs[0].params[name]));
  return new Set([...names].filter(differs));
}

/**
 * @param {Runs} data
 * @returns {Column}
 */
function nameColumn({ runs }) {
  const telling = tellingParams(runs);
  const content = (/** @type {KnownRun} */ run) => {
    const params = Object.entries(run.params).filter(([name]) => telling.has(name));
    const written = params.slice(0, MOST_PARAMS).map(([name, value]) => element("bdi", {}, `${name}=${textOf(value)}`));
    const more = params.length > MOST_PARAMS ? ["…"] : [];
    return [element("bdi", {}, run.name), element("small", { className: "params" }, ...written, ...more)];
  };
  const sortedBy = (run) => run.name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  const keys = new Map(runs.map((run) => [run, sortedBy(run)]));
  return { key: "name", title: "Run", className: "", risesFirst: true, sortedBy: (run) => keys.get(run), content };
}

/**
 * @param {import("reportgen/types.js").Measure} measure
 * @param {number} at
 * @returns {Column}
 */
function figureColumn({ name, label, places }, at) {
  const content = (/** @type {KnownRun} */ run) => {
    const figure = writeNumber(run.figures[at], places);
    if (at > 0) return [figure];
    const interval = run.interval?.map((end) => writeNumber(end, places)).join(" to ") ?? "";
    return [figure, element("small", {}, run.isInDoubt ? "in doubt" : interval)];
  };
  const className = at > 0 ? "extra" : "primary";
  return {
    key: `${name}-${at}`,
    title: label,
    className,
    risesFirst: false,
    sortedBy: (run) => run.figures[at],
    content,
  };
}

/** @param {KnownRun} run It links to the report of its last build. */
function datesOf({ first, last, link }) {
  const linked = link ? element("a", { href: link }, last) : last;
  return first === last ? [linked] : [first, element("small", {}, "to ", linked)];
}

/**
 * @param {Runs} data
 * @returns {Column[]}
 */
export function columnsOf(data) {
  const plain = { className: "", risesFirst: false };
  const testSet = {
    key: "test_set",
    title: "Test set",
    sortedBy: (run) => run.testSet,
    content: (run) => [run.testSet],
  };
  return [
    nameColumn(data),
    ...data.measures.slice(0, MOST_MEASURES).map(figureColumn),
    ...(data.testSets > 1 ? [{ ...plain, ...testSet }] : []),
    { ...plain, key: "date", title: "Built", sortedBy: (run) => run.first, content: datesOf },
  ];
}

/**
 * @param {KnownRun} run
 * @param {Column[]} columns
 * @param {HTMLElement} tick
 */
export function rowOf(run, [names, ...others], tick) {
  const cells = others.map(({ className, content }) => element("td", { className }, ...content(run)));
  return element("tr", {}, element("th", { scope: "row" }, tick, ...names.content(run)), ...cells);
}
