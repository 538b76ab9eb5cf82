// Showing one test set's own report, or the mean over them all.

import { openReport } from "./class-switch.js";
import { announce, first } from "./dom.js";
import { forgetCharts } from "./live-charts.js";
import { ALL_SETS, shown } from "./shown.js";
import { unpack } from "./unpack.js";

/** @import { Report } from "./types.js" */

/** @type {Report} */
let wholeReport;

export async function openWholeReport() {
  wholeReport = JSON.parse(await unpack("packed-data"));
  shown.setNames = wholeReport.sets;
  shown.trend = wholeReport.trend;
  if (shown.setNames.length) wholeReport.body = first("#page").innerHTML;
  openReport(wholeReport);
}

/** @param {number} index Of a test set, or ALL_SETS. */
export async function showSet(index) {
  if (index === shown.setIndex) return;
  shown.setIndex = index;
  const isWhole = index === ALL_SETS;
  const report = isWhole ? wholeReport : JSON.parse(await unpack(`packed-set-${index}`));
  if (index !== shown.setIndex) return; // The reader has moved on.

  const page = first("#page");
  const switchHadFocus = document.activeElement.matches('[name="test_set"]');
  forgetCharts(page);
  page.innerHTML = report.body;
  openReport(report);
  scrollTo(0, 0);
  if (switchHadFocus) first('[name="test_set"]', page).focus({ preventScroll: true });
  announce(isWhole ? "Showing the mean over the test sets" : `Showing the test set ${shown.setNames[index]}`);
}
