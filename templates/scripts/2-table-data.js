// A table as data: each cell's exact value, with a column for whatever else the cell holds.

const CELL_DATA = { low: "low", high: "high", difference: "difference", gapLow: "difference low", gapHigh: "difference high", gapRatio: "ratio", share: "share", verdict: "verdict" };

function textOf(node, without) {
  const copy = node.cloneNode(true);
  all(without, copy).forEach((extra) => extra.remove());
  return copy.textContent.trim().replace(/[ \t\xa0]+/g, " ");
}

// By the ending of its column's name.
function fieldsOf(cell) {
  const text = textOf(cell, "small, .tag, .place, [aria-hidden]");
  const isNumber = cell.tagName === "TD" && /^−?[\d,.]+$/.test(text) && !cell.querySelector("bdi");
  const data = Object.entries(CELL_DATA).filter(([key]) => cell.dataset[key]).map(([key, name]) => [name, cell.dataset[key]]);
  const notes = data.length ? [] : all(".tag, small", cell).map((note) => textOf(note, "[aria-hidden]")).filter(Boolean);
  const value = cell.dataset.value ?? (isNumber ? text.replaceAll(",", "").replace("−", "-") : text);
  return { "": value, ...Object.fromEntries(data), ...(notes.length ? { note: notes.join("; ") } : {}) };
}

function tableData(box) {
  const [head, ...rows] = [...box.querySelector("table").rows].filter((row) => !row.hidden);
  const columns = [...head.cells].flatMap((title, at) => {
    if (title.matches(".drawing, .strip")) return [];
    const cells = rows.map((row) => (row.cells[at] ? fieldsOf(row.cells[at]) : {}));
    const endings = ["", ...Object.values(CELL_DATA), "note"].filter((ending) => cells.some((cell) => ending in cell));
    return endings.map((ending) => [`${fieldsOf(title)[""]} ${ending}`.trim(), ...cells.map((cell) => cell[ending] ?? "")]);
  });
  const about = { Metric: box.dataset.metric, "Positive class": box.dataset.positive ?? view.positive, "Test set": whole.sets[shownSet] };
  for (const [name, value] of Object.entries({ ...about, ...JSON.parse(box.dataset.about ?? "{}") })) if (value != null) columns.push([name, ...rows.map(() => String(value))]);
  return columns[0].map((_, at) => columns.map((column) => column[at]));
}

function delimited(box, separator) {
  const field = (text) => {
    // A spreadsheet would run a cell that starts like a formula.
    const inert = /^\s*[-+=@]/.test(text) && Number.isNaN(Number(text)) ? `'${text}` : text;
    return /[",;\t\n\r]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
  };
  return tableData(box).map((row) => `${row.map(field).join(separator)}\n`).join("");
}
