// What is in view. The switches write it, and the tables and charts read it.

/** @import { Report, Run, TrendLine, View } from "./types.js" */

export const ALL_SETS = -1;

export const shown = {
  /** @type {View} */
  view: undefined,
  /** The place of the test set among `setNames`, or ALL_SETS. */
  setIndex: ALL_SETS,
  /** @type {string[]} */
  setNames: [],
  /** @type {TrendLine[]} */
  trend: [],
  /** @type {Pick<Report, "params" | "matrices" | "spare">} */
  report: { params: {}, matrices: {}, spare: [] },
  /** @type {string[]} The names of the runs that the reader has ticked, in that order. */
  chosen: [],
  filter: "",
};

/** @returns {Run[]} Those of the ticked runs that the report in view has. */
export function chosenRuns() {
  const named = (name) => shown.view.runs.find((run) => run.name === name && run.choosable);
  return shown.chosen.map(named).filter(Boolean);
}
