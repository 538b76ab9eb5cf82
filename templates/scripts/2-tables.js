// Sorting, filtering and unfolding tables, and saying where one scrolls. 2-table-data.js copies and saves them.

const scrolling = new ResizeObserver((entries) => {
  for (const box of entries.map(({ target }) => target.closest(".table"))) {
    box.nextElementSibling.classList.toggle("scrolls", box.scrollWidth > box.clientWidth + 1);
  }
});

function enhanceTable(box) {
  const table = box.querySelector("table");
  const name = box.getAttribute("aria-label");
  const tools = element("div", { className: "tools" });
  if (table.querySelector(".more")) {
    const label = `Show all ${table.tBodies[0].rows.length}`;
    const unfold = ({ target }) => (target.textContent = table.classList.toggle("unfolded") ? "Show fewer" : label);
    tools.append(button(label, unfold, { className: "unfold" }));
  }
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(delimited(box, "\t"));
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  };
  const download = () => save(`data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${delimited(box, ",")}`)}`, name, "csv");
  if (navigator.clipboard) tools.append(button("Copy", copy, { ariaLabel: `Copy: ${name}` }));
  tools.append(button("Save CSV", download, { ariaLabel: `Save CSV: ${name}` }));
  const holder = element("div");
  box.replaceWith(holder);
  holder.append(box, tools);
  [box, table].forEach((part) => scrolling.observe(part));
  if (table.classList.contains("filtered")) holder.before(filterOf(table));
  if (!table.classList.contains("sortable")) return;
  for (const head of all("thead th:not([data-plain])", table)) {
    const title = head.textContent;
    const sort = () => remember(`order of ${name}`, { title, rising: sortBy(table, head, risesNext(head)) });
    head.append(button("", sort, { className: "sort", ariaLabel: `Sort by ${title}` }));
    const kept = recall(`order of ${name}`);
    if (kept?.title === title) sortBy(table, head, kept.rising);
  }
}

// A row stays if each typed word is in its name or settings. A whole setting, such as depth=4, must match exactly.
function filterOf(table) {
  const oninput = ({ target }) => {
    const wanted = target.value.toLowerCase().split(/\s+/).filter(Boolean);
    const rows = [...table.tBodies[0].rows];
    const settings = (row) => all("bdi", row.cells[0]).map((own) => own.textContent.toLowerCase());
    const whole = new Set(rows.flatMap(settings).filter((own) => own.includes("=")));
    const fits = (own, word) => ([...whole].some((known) => known.endsWith(word)) && word.includes("=") ? own.endsWith(word) : own.includes(word));
    for (const row of rows) row.hidden = !wanted.every((word) => settings(row).some((own) => fits(own, word)));
    table.classList.toggle("filtering", wanted.length > 0);
    announce(`${rows.filter((row) => !row.hidden).length} runs shown`);
  };
  return element("input", { type: "search", className: "filter", placeholder: "Filter by name or setting", ariaLabel: "Filter the runs", oninput });
}

// The first click puts the best first.
function risesNext(head) {
  const now = head.getAttribute("aria-sort");
  return now ? now === "descending" : !head.cellIndex || ["lower", "zero"].includes(head.dataset.better);
}

// Undefined values stay last either way.
function sortBy(table, head, rising) {
  const { cellIndex, dataset } = head;
  for (const other of all("[aria-sort]", table)) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const number = (cell) => (dataset.better === "zero" ? Math.abs : Number)(cell.dataset.sort ?? cell.dataset.value);
  const compare = (a, b) => {
    if (!cellIndex) return (rising ? 1 : -1) * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    const [x, y] = [number(a), number(b)];
    return Number.isNaN(x) - Number.isNaN(y) || (rising ? x - y : y - x) || 0;
  };
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[cellIndex], b.cells[cellIndex])));
  if (!table.classList.contains("unfolded")) table.closest(".table").nextElementSibling.querySelector(".unfold")?.click();
  return rising;
}
