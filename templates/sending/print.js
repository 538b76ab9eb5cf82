// Before the static page is printed. The first page must stand alone, so long lists wait until after the leaderboard.

for (const report of all(".report")) {
  const board = report.querySelector(".board")?.closest(".table");
  const folded = board ? all('[data-block="verdict"] > details:not([open])', report) : [];
  for (const details of folded.reverse()) {
    const summary = details.querySelector("summary");
    details.after(element("p", { className: "aside" }, `${summary.textContent}: see below the leaderboard.`));
    details.open = true;
    all(":scope > .aside", board.parentNode).at(-1).after(details);
  }
}
// Chrome leaves buttons out of a table's repeated header.
all(".term").forEach((term) => term.replaceWith(term.textContent));
all(".report:first-child details:not(.bulky), .printed, [data-block='verdict'] details").forEach((details) => (details.open = true));
for (const details of all("details:not([open])")) {
  details.after(element("p", { className: "aside" }, `${details.querySelector("summary").textContent}: see report.html.`));
}
