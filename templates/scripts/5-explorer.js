// The explorer. It only ever moves between operating points that were measured.

let explorer;

// A run's points from the lowest threshold to the highest, and the place of the one it uses.
function operatingPoints(run) {
  const curve = analysesOf("curve").find((found) => found.run === run.name);
  const points = curve ? curveCounts(curve).map((counts, at) => ({ counts, threshold: curve.thresholds[at] })) : [];
  const flagged = ({ counts }) => counts.tp + counts.fp;
  const near = (a, b) => Math.abs(a - b) <= 1e-9 * Math.max(a, b);
  let own = run.counts && points.find(({ counts }) => near(counts.tp, run.counts.tp) && near(counts.fp, run.counts.fp));
  if (run.counts && !own) points.push((own = { counts: run.counts }));
  points.sort((a, b) => (curve?.flags_below ? 1 : -1) * (flagged(a) - flagged(b)));
  const start = own ? points.indexOf(own) : points.length >> 1;
  return { name: run.name, colour: run.colour, below: curve?.flags_below, probabilities: curve?.probabilities, points, start, at: start };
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

function startExplorer(form) {
  const runs = view.runs.map(operatingPoints).filter((run) => run.points.length);
  const fields = form.elements;
  fields.run.append(...runs.map((run, at) => new Option(run.name, at)));
  const chosen = () => runs[fields.run.value];
  const settings = () => ({
    beta: 2 ** fields.beta.valueAsNumber,
    fpCost: fields.fpCost.valueAsNumber,
    fnCost: fields.fnCost.valueAsNumber,
    prevalence: fields.prevalence.value === "" ? null : fields.prevalence.valueAsNumber / 100,
  });
  const shown = (value, options) => (Number.isFinite(value) ? value.toLocaleString("en", options) : "undefined");
  const rate = (value) => shown(value, { minimumFractionDigits: 3, maximumFractionDigits: 3 });

  function update() {
    if (!form.checkValidity()) return;
    const [run, now] = [chosen(), settings()];
    const current = outcome(run.points[run.at], now);
    const rule = current.threshold === undefined ? "its own predictions" : `flag ${run.below ? "below" : "from"} ${current.threshold}`;
    Object.assign(fields.threshold, { max: run.points.length - 1, disabled: run.points.length < 2 });
    Object.assign(fields.threshold, { value: run.at, ariaValueText: rule });
    fields.thresholdText.value = rule;
    fields.beta.ariaValueText = fields.betaText.value = shown(now.beta, { maximumFractionDigits: 2 });
    form.querySelector(".matrix caption").textContent = run.name;
    for (const cell of all("[data-count]", form)) {
      const count = current[cell.dataset.count];
      cell.textContent = shown(count, { maximumFractionDigits: count < 100 ? 1 : 0 });
    }
    const merit = (row) => (fields.order.value === "cost" ? -row.cost : row.f) || 0;
    const rows = runs.map((one) => ({ one, ...outcome(one.points[one.at], now) })).sort((a, b) => merit(b) - merit(a));
    form.querySelector(".outcome tbody").replaceChildren(
      ...rows.map(({ one, threshold, precision, recall, f, cost }) =>
        element("tr", { className: one === run ? "chosen" : "" },
          element("th", { scope: "row" }, element("span", { className: "run", style: `--run: var(--run-${one.colour})` }, one.name)),
          element("td", { className: "extra" }, String(threshold ?? "its own")),
          ...[rate(precision), rate(recall), rate(f), shown(cost, { minimumSignificantDigits: 3, maximumSignificantDigits: 3 })]
            .map((text) => element("td", {}, text)),
        ),
      ),
    );
    const chart = form.querySelector(".chart[data-drawn]");
    if (chart) draw(chart);
  }

  form.onsubmit = (event) => event.preventDefault();
  form.oninput = ({ target }) => {
    if (target === fields.threshold) chosen().at = target.valueAsNumber;
    update();
  };
  form.onreset = () => {
    for (const run of runs) run.at = run.start;
    setTimeout(update); // the fields are reset after this event
  };
  explorer = {
    sweep: () => ({
      points: chosen().points.filter((point) => point.threshold !== undefined).map((point) => outcome(point, settings())),
      chosen: chosen().points[chosen().at].threshold,
      probabilities: chosen().probabilities,
    }),
  };
  update();
}
