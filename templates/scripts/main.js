// Starting report.html. reportgen/outputs/page/bundler.py joins the modules into one script, which calls `main`.

import { addEnhancers } from "./blocks.js";
import { watchChoosers } from "./choosers.js";
import { addFigures } from "./draw-chart.js";
import { watchCharts } from "./live-charts.js";
import { watchMeanings } from "./meanings.js";
import { followFragment, watchNavigation } from "./navigation.js";
import { keepPlace } from "./place.js";
import { addChosenViews } from "./run-choice.js";
import { openWholeReport } from "./set-switch.js";

/** @param {import("./types.js").TaskCharts[]} taskCharts */
export async function main(taskCharts) {
  document.documentElement.classList.add("js");
  addFigures(taskCharts);
  addEnhancers(taskCharts);
  addChosenViews(taskCharts);
  await openWholeReport();
  watchCharts();
  await followFragment();
  keepPlace();
  watchNavigation();
  watchMeanings();
  watchChoosers();
  document.documentElement.dataset.ready = "";
}
