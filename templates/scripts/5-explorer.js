// The explorer: the best run and threshold for the reader's costs. It only moves between points that were measured.

let explorer;
const TYPED = ["fpCost", "fnCost", "prevalence", "order", "beta"];

// From the lowest threshold to the highest. They hold the convex hull, and so the best point for any costs.
function operatingPoints(run) {
  const curve = analysesOf("curve").find((found) => found.run === run.name);
  const points = curve ? curveCounts(curve).map((counts, at) => ({ counts, threshold: curve.thresholds[at] })) : [];
  const flagged = ({ counts }) => counts.tp + counts.fp;
  const near = (a, b) => Math.abs(a - b) <= 1e-9 * Math.max(a, b);
  let own = run.counts && points.find(({ counts }) => near(counts.tp, run.counts.tp) && near(counts.fp, run.counts.fp));
  if (run.counts && !own) points.push((own = { counts: run.counts }));
  points.sort((a, b) => (curve?.flags_below ? 1 : -1) * (flagged(a) - flagged(b)));
  return { ...run, curve, points, own };
}

function outcome({ counts, threshold }, { beta, fpCost, fnCost, prevalence }) {
  const [positives, negatives] = [counts.tp + counts.fn, counts.fp + counts.tn];
  const total = positives + negatives;
  const [up, down] = prevalence === null ? [1, 1] : [(prevalence * total) / positives, ((1 - prevalence) * total) / negatives];
  const scaled = { tp: counts.tp * up, fn: counts.fn * up, fp: counts.fp * down, tn: counts.tn * down };
  const hits = (1 + beta ** 2) * scaled.tp;
  return {
    ...scaled, ...rates(scaled), threshold,
    f: hits / (hits + beta ** 2 * scaled.fn + scaled.fp),
    cost: (scaled.fp * fpCost + scaled.fn * fnCost) / total,
  };
}

const meritOf = (found, { order }) => Number(((order === "cost" ? -found.cost : found.f) || 0).toPrecision(12));

// Each run at its best point, the best run first. Of equally good points, a run keeps its own.
function bestPoints(runs, settings) {
  const best = runs.map((run) => {
    const merits = run.points.map((point) => meritOf(outcome(point, settings), settings));
    const [merit, own] = [Math.max(...merits), run.points.indexOf(run.own)];
    const at = merits[own] === merit ? own : merits.indexOf(merit);
    return { run, at, merit, ...outcome(run.points[at], settings) };
  });
  return best.sort((a, b) => b.merit - a.merit);
}

const typedNumber = (text) => (/^\s*(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : NaN);

// The settings, or else the fields at fault and why.
function readSettings(fields) {
  const [fpCost, fnCost] = [fields.fpCost, fields.fnCost].map((field) => typedNumber(field.value));
  const share = fields.prevalence.value.replace(/%\s*$/, "").trim();
  const prevalence = share ? typedNumber(share) / 100 : null;
  const badCosts = [[fields.fpCost, fpCost], [fields.fnCost, fnCost]].filter(([, cost]) => !(cost <= 1e30)).map(([field]) => field);
  if (badCosts.length) return { faulty: badCosts, why: "A cost is a number of 0 or more, such as 2500 or 0.5, with no comma or currency." };
  if (!fpCost && !fnCost) return { faulty: [fields.fpCost, fields.fnCost], why: "One of the two costs must be above 0." };
  if (share && !(prevalence > 0 && prevalence < 1)) return { faulty: [fields.prevalence], why: "The share is a percentage above 0 and below 100, such as 2.5; or empty, for the test set’s own." };
  return { faulty: [], fpCost, fnCost, prevalence, order: fields.order.value, beta: 2 ** fields.beta.valueAsNumber };
}

const inDigits = (value, options) => (Number.isFinite(value) ? value.toLocaleString("en", options) : "undefined");
const asRate = (value) => inDigits(value, { minimumFractionDigits: 3, maximumFractionDigits: 3 });
const asCost = (value) => inDigits(value, { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const ruleOf = (run, threshold) => (threshold === undefined ? "its own predictions" : `flag ${run.curve.flags_below ? "below" : "from"} ${threshold}`);

function bestInWords([first, ...rest], settings) {
  const [title, figure] = settings.order === "cost" ? ["Cheapest", `${asCost(first.cost)} per case`] : ["Best F-beta", asRate(first.f)];
  const [flagged, others] = [first.tp + first.fp, first.fn + first.tn];
  const how = first.threshold === undefined ? "as it stands" : `at threshold ${first.threshold}`;
  const level = rest.filter((other) => other.merit === first.merit).length;
  const blind = flagged && others ? "" : ` That flags ${flagged ? "everything" : "nothing"}, which needs no model.`;
  return `${title}: “${first.run.name}” ${how}, with ${figure}.${level ? ` ${level} more can match it.` : ""}${blind}`;
}

function outcomeRow(found, settings) {
  const { run, threshold, precision, recall, f, cost } = found;
  const now = run.own && outcome(run.own, settings).cost;
  const cell = (value, text, className = "") => {
    const made = element("td", { className }, text);
    if (Number.isFinite(value)) made.dataset.value = value;
    return made;
  };
  return element("tr", {},
    element("th", { scope: "row" }, element("span", { className: "run", style: `--run: var(--run-${run.colour})` }, run.name)),
    cell(threshold, String(threshold ?? "its own")), cell(precision, asRate(precision), "extra"), cell(recall, asRate(recall), "extra"),
    cell(f, asRate(f)), cell(cost, asCost(cost)), cell(now, run.own ? asCost(now) : "none", "extra"),
  );
}

// Lines that paste as they are: a whole entry for the runs, or else the keys to add to the run's own.
function showConfig(form, run, threshold, { fpCost, fnCost }) {
  const [costs, line] = all("[data-line]", form);
  const heading = line.parentNode.previousElementSibling;
  costs.textContent = `costs: {${view.key}: {fp: ${fpCost}, fn: ${fnCost}}}`;
  heading.hidden = line.parentNode.hidden = threshold === undefined;
  if (threshold === undefined) return;
  const [before, after, whole] = run.adoption;
  heading.textContent = whole ? "Under “runs”" : `In the entry of “${run.name}”`;
  line.textContent = `${before}${threshold}${after}`;
}

// Of two classes, a miss of one is a false alarm of the other.
function rememberSettings(fields, settings, tried) {
  const typed = Object.fromEntries(TYPED.map((name) => [name, fields[name].value]));
  remember(`explorer ${view.positive}`, { ...typed, tried });
  if (view.mirror === null || settings.faulty.length) return;
  const prevalence = settings.prevalence === null ? "" : String(Number((100 - 100 * settings.prevalence).toPrecision(12)));
  remember(`explorer ${view.mirror}`, { ...typed, fpCost: typed.fnCost, fnCost: typed.fpCost, prevalence });
}

function startExplorer(form) {
  const [fields, kept] = [form.elements, recall(`explorer ${view.positive}`)];
  const runs = view.runs.map(operatingPoints).filter((run) => run.points.length);
  fields.run.append(...runs.map((run) => new Option(run.name, run.name)));
  let settings, best, chosen, at;

  function tryPoint(name, place) {
    chosen = best.find((found) => found.run.name === name) ?? best[0];
    at = chosen.run.points[place] ? place : chosen.at;
    const { run } = chosen;
    const found = outcome(run.points[at], settings);
    fields.run.value = run.name;
    Object.assign(fields.threshold, { max: run.points.length - 1, disabled: run.points.length < 2 });
    fields.threshold.value = at;
    fields.threshold.setAttribute("aria-valuetext", (fields.thresholdText.value = ruleOf(run, found.threshold)));
    fields.costText.value = asCost(found.cost);
    for (const cell of all("[data-count]", form)) cell.textContent = inDigits(found[cell.dataset.count], { maximumFractionDigits: 1 });
    all(".outcome tbody tr", form).forEach((row, place) => row.classList.toggle("chosen", best[place] === chosen));
    showConfig(form, run, found.threshold, settings);
    const chart = form.querySelector(".chart[data-drawn]");
    if (chart) draw(chart);
  }

  function search(tried) {
    const read = readSettings(fields);
    for (const name of TYPED) fields[name].setAttribute("aria-invalid", read.faulty.includes(fields[name]));
    form.querySelector(".fault").textContent = read.why ?? "";
    form.querySelector(".answers").hidden = read.faulty.length > 0;
    if (read.faulty.length) return read;
    [settings, best] = [read, bestPoints(runs, read)];
    fields.beta.setAttribute("aria-valuetext", (fields.betaText.value = inDigits(read.beta, { maximumFractionDigits: 2 })));
    const typed = { "A false alarm costs": read.fpCost, "A miss costs": read.fnCost, "Share of the class": read.prevalence, Beta: read.beta };
    form.querySelector(".table").dataset.about = JSON.stringify(typed);
    form.querySelector(".best").textContent = bestInWords(best, read);
    form.querySelector(".outcome tbody").replaceChildren(...best.map((found) => outcomeRow(found, read)));
    tryPoint(tried?.name, tried?.set === shownSet ? tried.at : undefined);
    return read;
  }

  form.onsubmit = (event) => event.preventDefault();
  form.oninput = ({ target }) => {
    if (TYPED.includes(target.name)) {
      if (target.name.endsWith("Cost") || target === fields.beta) fields.order.value = target === fields.beta ? "f" : "cost";
      return rememberSettings(fields, search());
    }
    tryPoint(fields.run.value, target === fields.threshold ? target.valueAsNumber : undefined);
    rememberSettings(fields, settings, { name: fields.run.value, at, set: shownSet });
  };
  form.onreset = () => setTimeout(() => rememberSettings(fields, search())); // the fields are reset after this event
  explorer = {
    sweep: () => ({
      points: chosen.run.points.filter((point) => point.threshold !== undefined).map((point) => outcome(point, settings)),
      chosen: chosen.run.points[at].threshold,
      probabilities: chosen.run.curve?.probabilities,
    }),
  };
  if (runs.length > 8) form.querySelector(".outcome").parentNode.classList.add("long");
  search();
  for (const name of kept ? TYPED : []) fields[name].value = kept[name];
  if (kept) search(kept.tried);
}
