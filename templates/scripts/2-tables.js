// Sorting, unfolding, copying and saving tables.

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
    await navigator.clipboard.writeText(asCsv(table));
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  };
  const download = () => save(`data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${asCsv(table)}`)}`, name, "csv");
  if (navigator.clipboard) tools.append(button("Copy", copy, { ariaLabel: `Copy: ${name}` }));
  tools.append(button("Save CSV", download, { ariaLabel: `Save CSV: ${name}` }));
  const holder = element("div");
  box.replaceWith(holder);
  holder.append(box, tools);
  if (table.classList.contains("filtered")) holder.before(filterOf(table));
  if (!table.classList.contains("sortable")) return;
  for (const head of all("thead th:not([data-plain])", table)) {
    head.append(button("", () => sortBy(table, head), { className: "sort", ariaLabel: `Sort by ${head.textContent}` }));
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

// The first click puts the best first. Undefined values stay last either way.
function sortBy(table, head) {
  const { cellIndex, dataset } = head;
  const rising = head.ariaSort ? head.ariaSort === "descending" : !cellIndex || ["lower", "zero"].includes(dataset.better);
  for (const other of all("[aria-sort]", table)) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const number = (cell) => (dataset.better === "zero" ? Math.abs(cell.dataset.value) : Number(cell.dataset.value));
  const compare = (a, b) => {
    if (!cellIndex) return (rising ? 1 : -1) * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    const [x, y] = [number(a), number(b)];
    return Number.isNaN(x) - Number.isNaN(y) || (rising ? x - y : y - x) || 0;
  };
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[cellIndex], b.cells[cellIndex])));
  if (!table.classList.contains("unfolded")) table.closest(".table").nextElementSibling.querySelector(".unfold")?.click();
}

function asCsv(table) {
  const field = (cell) => {
    const copy = cell.cloneNode(true);
    const hidden = table.closest("#errors")?.querySelector('[value="rates"]:checked') ? ".count" : ".rate";
    for (const extra of all(`small, .tag, .place, [aria-hidden], ${hidden}`, copy)) extra.remove();
    const plain = copy.textContent.trim().replace(/\s+/g, " ");
    const text = cell.tagName === "TD" && /^−?[\d,.]+$/.test(plain) ? plain.replaceAll(",", "").replace("−", "-") : plain;
    // A spreadsheet would run a cell that starts like a formula.
    const inert = /^[-+=@]/.test(text) && Number.isNaN(Number(text)) ? `'${text}` : text;
    return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
  };
  const line = (row) => [...row.cells].filter((cell) => !cell.matches(".drawing, .strip")).map(field).join(",");
  return `${[...table.rows].filter((row) => !row.hidden).map(line).join("\n")}\n`;
}
