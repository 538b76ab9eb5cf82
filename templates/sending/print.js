// Before the static page is printed. The first page must stand alone, so long lists wait until after the leaderboard.

for (const report of all(".report")) {
  const board = report.querySelector(".board")?.closest(".table");
  const folded = board ? all('[data-block="verdict"] > details:not([open])', report) : [];
  for (const details of folded.reverse()) {
    const summary = details.querySelector("summary");
    details.after(element("p", { className: "aside" }, `${summary.textContent}: see below the leaderboard.`));
    all(":scope > .aside", board.parentNode).at(-1).after(details);
  }
}
all("details:not(.bulky)").forEach((details) => (details.open = true));
