// The form in explorer.html: it ranks the runs for the reader's costs, and lets them try any run at any threshold.

import { all, first } from "reportgen/dom.js";
import { drawChart } from "reportgen/draw-chart.js";
import { shown } from "reportgen/shown.js";
import { outcomeAt, rankAtBest, withPoints } from "./explorer-search.js";
import { readSettings, recallSettings, rememberSettings, SETTING_NAMES } from "./explorer-settings.js";
import { describeCosts, describeRule, describeWinner, formatCost, formatNumber, outcomeRow } from "./explorer-words.js";

/** @import { Best, TunableRun } from "./explorer-search.js" */
/** @import { Fields, Settings, Trial } from "./explorer-settings.js" */

const MOST_ROWS_UNSCROLLED = 8;

class Explorer {
  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    this.fields = /** @type {Fields} */ (/** @type {unknown} */ (form.elements));
    this.runs = shown.view.runs.map(withPoints).filter((run) => run.points.length);
    /** @type {Settings} The last that were valid. */
    this.settings = undefined;
    /** @type {Best[]} */
    this.ranking = [];
    /** @type {TunableRun} */
    this.triedRun = undefined;
    this.triedIndex = 0;
  }

  /**
   * Rank the runs anew, and give the settings unless a field is at fault.
   * @param {Trial} [trial]
   */
  search(trial) {
    const { form, fields } = this;
    const { settings, faulty, why } = readSettings(fields);
    for (const name of SETTING_NAMES) fields[name].setAttribute("aria-invalid", String(faulty.includes(name)));
    first(".fault", form).textContent = why;
    first(".answers", form).hidden = !settings;
    if (!settings) return undefined;

    this.settings = settings;
    this.ranking = rankAtBest(this.runs, settings);
    fields.betaText.value = formatNumber(settings.beta, { maximumFractionDigits: 2 });
    fields.beta.setAttribute("aria-valuetext", fields.betaText.value);
    // This goes with the table when it is copied or saved.
    first(".table", form).dataset.about = JSON.stringify({
      "A false alarm costs": settings.fpCost,
      "A miss costs": settings.fnCost,
      "Share of the class": settings.prevalence,
      Beta: settings.beta,
    });
    first(".best", form).textContent = describeWinner(this.ranking, settings);
    first(".outcome tbody", form).replaceChildren(...this.ranking.map((best) => outcomeRow(best, settings)));
    this.tryPoint(trial?.name, trial?.setIndex === shown.setIndex ? trial.index : undefined);
    return settings;
  }

  /**
   * Show one run at one of its points; by default, the winner at its best.
   * @param {string} [name]
   * @param {number} [index]
   */
  tryPoint(name, index) {
    const { form, fields } = this;
    const best = this.ranking.find(({ run }) => run.name === name) ?? this.ranking[0];
    const { run } = best;
    this.triedRun = run;
    this.triedIndex = run.points[index] ? index : best.index;
    const outcome = outcomeAt(run.points[this.triedIndex], this.settings);

    fields.run.value = run.name;
    fields.threshold.max = String(run.points.length - 1);
    fields.threshold.disabled = run.points.length < 2;
    fields.threshold.value = String(this.triedIndex);
    fields.thresholdText.value = describeRule(run, outcome.threshold);
    fields.threshold.setAttribute("aria-valuetext", fields.thresholdText.value);
    fields.costText.value = formatCost(outcome.cost);
    for (const cell of all("[data-count]", form)) {
      cell.textContent = formatNumber(outcome[cell.dataset.count], { maximumFractionDigits: 1 });
    }
    for (const [place, row] of all(".outcome tbody tr", form).entries()) {
      row.classList.toggle("chosen", this.ranking[place] === best);
    }
    this.showConfig(outcome.threshold);
    const chart = first(".chart[data-drawn]", form);
    if (chart) drawChart(chart);
  }

  /**
   * Show lines that paste as they are: a whole entry for the runs, or else the keys to add to the run's own.
   * @param {number} [threshold]
   */
  showConfig(threshold) {
    const [costsLine, runLine] = all("[data-line]", this.form);
    const heading = /** @type {HTMLElement} */ (runLine.parentElement.previousElementSibling);
    costsLine.textContent = describeCosts(shown.view.key, this.settings, this.triedRun.points[0].counts);
    heading.hidden = threshold === undefined;
    runLine.parentElement.hidden = threshold === undefined;
    if (threshold === undefined) return;
    // The line of config that adopts a threshold has this text on either side of the number.
    const [before, after, isEntry] = this.triedRun.adoption;
    heading.textContent = isEntry ? "Under “runs”" : `In the entry of “${this.triedRun.name}”`;
    runLine.textContent = `${before}${threshold}${after}`;
  }

  /** @param {HTMLInputElement} control */
  answer(control) {
    const { fields } = this;
    if (control === fields.beta) fields.order.value = "f";
    if (control === fields.fpCost || control === fields.fnCost) fields.order.value = "cost";
    if (SETTING_NAMES.includes(control.name)) {
      rememberSettings(fields, this.search());
      return;
    }
    this.tryPoint(fields.run.value, control === fields.threshold ? control.valueAsNumber : undefined);
    const trial = { name: fields.run.value, index: this.triedIndex, setIndex: shown.setIndex };
    rememberSettings(fields, this.settings, trial);
  }
}

/** @type {Explorer} The one that stands in the page. */
let current;

/** @param {HTMLFormElement} form */
export function startExplorer(form) {
  const explorer = new Explorer(form);
  const { fields, runs } = explorer;
  current = explorer;
  fields.run.append(...runs.map((run) => new Option(run.name, run.name)));
  if (runs.length > MOST_ROWS_UNSCROLLED) first(".outcome", form).parentElement.classList.add("long");
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = (event) => explorer.answer(/** @type {HTMLInputElement} */ (event.target));
  // The fields are reset only after this event.
  form.onreset = () => setTimeout(() => rememberSettings(fields, explorer.search()));

  explorer.search(); // The defaults are valid, which what was remembered may not be.
  const kept = recallSettings();
  if (!kept) return;
  for (const name of SETTING_NAMES) fields[name].value = kept[name];
  explorer.search(kept.trial);
}

/** Give the outcome at every threshold of the run that is being tried, and the threshold that it is tried at. */
export function sweepOfTriedRun() {
  const { triedRun, triedIndex, settings } = current;
  const withThreshold = triedRun.points.filter((point) => point.threshold !== undefined);
  return {
    outcomes: withThreshold.map((point) => outcomeAt(point, settings)),
    threshold: triedRun.points[triedIndex].threshold,
    probabilities: triedRun.curve?.probabilities,
  };
}
