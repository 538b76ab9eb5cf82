// The switches for the positive class and the test set, and starting the page.

document.documentElement.classList.add("js");
const page = document.getElementById("page");
const whole = JSON.parse(await unpack("packed-data"));
if (whole.sets.length) whole.body = page.innerHTML;
let views, others, classes;

function start(report) {
  ({ views, others } = report);
  classes = [...views.map((one) => one.positive), ...others.map(([name]) => name)];
  view = views[0];
  enhance(page);
}

async function showSet(place) {
  if (place === shownSet) return;
  shownSet = place;
  const report = place < 0 ? whole : JSON.parse(await unpack(`packed-set-${place}`));
  if (place !== shownSet) return; // the reader has moved on
  const focused = document.activeElement.name;
  forgetCharts(page);
  page.innerHTML = report.body;
  start(report);
  scrollTo(0, 0);
  if (focused === "test_set") page.querySelector('[name="test_set"]').focus({ preventScroll: true });
  announce(place < 0 ? "Showing the mean over the test sets" : `Showing the test set ${whole.sets[place]}`);
}

// The address keeps the class that the reader chose, even while a set that lacks it is in view.
function fragment(changes) {
  const kept = new URLSearchParams(location.hash.slice(1));
  const keys = { test_set: kept.get("test_set"), positive: kept.get("positive"), ...changes };
  return `#${new URLSearchParams(Object.entries(keys).filter(([, value]) => value != null))}`;
}

function enhance(root) {
  all(".table", root).forEach(enhanceTable);
  all("#explorer", root).forEach(startExplorer);
  all("#hierarchy", root).forEach(startHierarchy);
  all(".chart", root).forEach(enhanceChart);
}

function showChoice(block, choice) {
  block.querySelector("[data-chooses]").value = choice;
  for (const panel of all("[data-choice]", block)) panel.hidden = panel.dataset.choice !== choice;
}

function showBlock(block) {
  const open = new Map(all("summary", block).map((summary) => [summary.textContent, summary.parentNode.open]));
  const rates = block.querySelector('[value="rates"]:checked');
  const chosen = block.querySelector("[data-chooses]")?.value;
  forgetCharts(block);
  block.innerHTML = view.blocks[block.dataset.block];
  for (const { parentNode, textContent } of all("summary", block)) parentNode.open = open.get(textContent) ?? parentNode.open;
  if (rates) block.querySelector('[value="rates"]')?.click();
  if (chosen) showChoice(block, chosen);
  enhance(block);
  block.removeAttribute("aria-busy");
}

const catchUp = () => all("[aria-busy]").forEach(showBlock);

// What lies below the window follows once the rest is painted, so that the switch answers at once.
function showView(next) {
  if (next === view) return;
  view = next;
  const blocks = all("[data-block]").filter((block) => block.dataset.block in view.blocks);
  for (const block of blocks) block.setAttribute("aria-busy", "true");
  blocks.filter((block) => block.getBoundingClientRect().top < innerHeight).forEach(showBlock);
  requestAnimationFrame(() => setTimeout(catchUp, 30));
}

// A class without a view of its own gets one table.
function showBrief([name, rows]) {
  showView(views[0]);
  catchUp();
  const brief = document.getElementById("brief");
  brief.querySelector("h2").textContent = `How the runs do on “${name}”`;
  all("tbody tr", brief).forEach((row, at) => {
    const cells = rows[at].map(([text, interval, verdict]) =>
      element("td", {}, text, element("small", {}, interval), verdict ? element("small", { className: verdict }, verdict) : ""),
    );
    row.replaceChildren(row.cells[0], ...cells);
  });
  brief.querySelector(".table").dataset.positive = name;
}

function choose(place) {
  const brief = place >= views.length;
  if (brief) showBrief(others[place - views.length]);
  else showView(views[place]);
  document.getElementById("brief")?.toggleAttribute("hidden", !brief);
  for (const control of all('[name="positive"]')) {
    if (control.type === "radio") control.checked = Number(control.value) === place;
    else control.value = place;
  }
}

async function followFragment() {
  const keys = new URLSearchParams(location.hash.slice(1));
  if (location.hash && !keys.has("positive") && !keys.has("test_set")) return;
  await showSet(whole.sets.indexOf(keys.get("test_set")));
  choose(Math.max(classes.indexOf(keys.get("positive")), 0));
}

start(whole);
watchCharts();
await followFragment();
catchUp();
addEventListener("hashchange", followFragment);
addEventListener("scroll", closeMeaningLeftBehind, { passive: true });

document.addEventListener("change", ({ target }) => {
  if (!target.closest("#switch")) return;
  const place = Number(target.value);
  if (target.name === "test_set") return location.assign(fragment({ test_set: whole.sets[place] }));
  // The reader keeps their place, although the blocks above it change in height.
  const reading = all("main > section").find((section) => section.getBoundingClientRect().bottom > 100);
  const before = reading?.getBoundingClientRect().top;
  choose(place);
  if (place >= views.length) document.getElementById("brief").scrollIntoView({ block: "nearest" });
  else if (reading?.offsetParent && scrollY) scrollBy(0, reading.getBoundingClientRect().top - before);
  location.replace(fragment({ positive: classes[place] }));
  announce(`Showing ${classes[place]} as the positive class`);
});

document.addEventListener("change", ({ target }) => target.dataset.chooses && showChoice(target.closest("section"), target.value));

document.addEventListener("click", (event) => {
  const [term, link] = [event.target.closest(".term"), event.target.closest("nav a")];
  if (term) placeMeaning(term);
  const toSet = event.target.closest("[data-set]");
  if (toSet) toSet.hash = fragment({ test_set: whole.sets[toSet.dataset.set] });
  if (!link) return;
  event.preventDefault(); // the fragment is kept for the class
  const section = document.querySelector(link.hash);
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
});
document.documentElement.dataset.ready = "";
