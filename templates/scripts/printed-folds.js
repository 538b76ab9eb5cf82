// Which folded parts are opened on paper. The others print as one line, which says where to find them.

import { all } from "./dom.js";

/** Templates give the class `printed` to what the config asked for, or what a reader of paper cannot do without. */
const NEEDED_ON_PAPER = "details:is(.printed, [data-block='verdict'] *):not([open])";

/** @returns {HTMLDetailsElement[]} Those that were closed until now. */
export function openFoldsForPrint() {
  /** @type {HTMLDetailsElement[]} */
  const folds = all(NEEDED_ON_PAPER);
  for (const details of folds) details.open = true;
  return folds;
}
