// Drawing charts as they come into view, for print, and as images. 4-figures.js says what each one shows.

const PRINT_WIDTHS = { wide: 680, half: 325 };
const PRINTED = "details:is(.printed, .charted, [data-block='verdict'] *, #provenance *):not([open])";

const shade = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const runColour = (name) => shade(`run-${view.runs.find((run) => run.name === name)?.colour ?? 0}`);

// Plotly reads names as markup, and %{...} as a placeholder.
function plain(text, most = 40) {
  const letters = [...String(text)];
  const short = letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
  return short.replace(/[&<>%]/g, (c) => `&#${c.charCodeAt(0)};`);
}

// Long names often differ only near their ends, so they are wrapped before they are cut.
function wrapped(text, width) {
  const lines = text.match(new RegExp(`.{1,${width}}(?:$|(?<=[\\s_/-]))|.{1,${width}}`, "gsu")) ?? [""];
  return (lines.length > 4 ? [...lines.slice(0, 2), "…", lines.at(-1)] : lines).map((line) => plain(line, width));
}

let plotlyLoaded;
const loadPlotly = () =>
  (plotlyLoaded ??= unpack("packed-plotly").then((text) => document.head.append(element("script", { text }))));

function draw(figure, width) {
  const plot = figure.querySelector(".plot");
  width ??= plot.clientWidth;
  if (!width || figure.closest("[aria-busy]")) return;
  const { traces, x = {}, y = {}, ...layout } = FIGURES[figure.dataset.chart](JSON.parse(figure.dataset.points), width);
  const axis = ({ title, ...rest }) => ({
    title: { text: title, standoff: 8 },
    gridcolor: shade("wash"),
    linecolor: shade("rule"),
    zeroline: false,
    automargin: true,
    fixedrange: true,
    ...rest,
  });
  const frame = {
    width,
    height: 300,
    margin: { l: 10, r: 12, t: 8, b: 10 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 11.5, color: shade("soft") },
    paper_bgcolor: shade("paper"),
    plot_bgcolor: shade("paper"),
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: "closest",
    hoverlabel: { namelength: -1 },
    dragmode: false,
    xaxis: axis(x),
    yaxis: axis(y),
  };
  Plotly.react(plot, traces, { ...frame, ...layout }, { displayModeBar: false, showSendToCloud: false });
  figure.dataset.drawn = width;
}

const inView = new IntersectionObserver(
  async (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      await loadPlotly();
      await new Promise((next) => setTimeout(next)); // let the page answer clicks between charts
      if (target.isConnected && !target.dataset.drawn) draw(target);
    }
  },
  { rootMargin: "200px" },
);

function enhanceChart(figure) {
  const title = figure.querySelector("figcaption b").textContent;
  Object.assign(figure.querySelector(".plot"), { role: "img", ariaLabel: title });
  const download = async () => {
    await loadPlotly();
    draw(figure);
    const { data, layout } = figure.querySelector(".plot");
    // An image travels alone, so it takes its title and a legend with it.
    const alone = { ...layout, title: { text: plain(title, 110), font: { size: 14 } }, margin: { t: 60 }, showlegend: true, legend: {} };
    save(await Plotly.toImage({ data, layout: alone }, { width: 900, height: 520, scale: 2 }), title, "png");
  };
  figure.append(element("div", { className: "tools" }, button("Save image", download, { ariaLabel: `Save image: ${title}` })));
  inView.observe(figure);
}

function forgetCharts(root) {
  for (const figure of all(".chart", root)) {
    inView.unobserve(figure);
    if (figure.dataset.drawn) Plotly.purge(figure.querySelector(".plot"));
  }
}

function watchCharts() {
  const root = document.documentElement;
  const redraw = () => all(".chart[data-drawn]").forEach((figure) => draw(figure));
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width && !root.classList.contains("printing")) redraw();
    width = innerWidth;
  });
  matchMedia("(prefers-color-scheme: dark)").onchange = () => root.classList.contains("printing") || redraw();
  let opened = [];
  addEventListener("beforeprint", () => {
    root.classList.add("printing");
    opened = all(PRINTED);
    for (const details of opened) details.open = true;
    for (const figure of window.Plotly ? all(".chart:not(#explorer *)") : []) {
      draw(figure, PRINT_WIDTHS[figure.matches(".wide") ? "wide" : "half"]);
    }
  });
  addEventListener("afterprint", () => {
    root.classList.remove("printing");
    redraw();
    for (const details of opened) details.open = false;
  });
  // Printing cannot wait for Plotly, so it is unpacked soon after the first screen is up.
  setTimeout(loadPlotly, 600);
}
