// What is in view. The switches write it, and the tables and charts read it.

/** @import { TrendLine, View } from "./types.js" */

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
};
