// Before the static page is printed. The first page must stand alone, so long lists wait until after the leaderboard.

for (const report of all(".report")) {
  const board = report.querySelector(".board")?.closest(".table");
  const folded = board ? all('[data-block="verdict"] > details:not([open])', report) : [];
  for (const details of folded.reverse()) {
    const summary = details.querySelector("summary");
    details.after(element("p", { className: "aside" }, `${summary.textContent}: see below the leaderboard.`));
    (board.nextElementSibling?.matches(".aside") ? board.nextElementSibling : board).after(details);
    details.open = true;
  }
}
all(PRINTED).forEach((details) => (details.open = true));
