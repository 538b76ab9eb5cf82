// Draws each chart at a phone's width and at its full one, and leaves them on an empty page for Python to read.

function asSvg(figure, width, number) {
  draw(figure, width);
  const plot = figure.querySelector(".plot");
  const { _uid: id, height } = plot._fullLayout;
  const svg = new DOMParser().parseFromString(Plotly.Snapshot.toSVG(plot), "image/svg+xml").documentElement;
  const title = figure.querySelector("figcaption b").textContent;
  const size = width > PRINT_WIDTHS.half ? "full" : "narrow";
  Object.entries({ class: size, role: "img", "aria-label": title, viewBox: `0 0 ${width} ${height}` }).forEach((pair) => svg.setAttribute(...pair));
  for (const part of all("*", svg)) ["class", "data-unformatted", "data-math"].forEach((name) => part.removeAttribute(name));
  // Chrome adds a style among the attributes at no fixed moment, and a rerun should give the same bytes.
  for (const part of [svg, ...all("[style]", svg)]) {
    const style = part.getAttribute("style") ?? "";
    part.removeAttribute("style");
    part.setAttribute("style", style);
  }
  for (const empty of all("g", svg).reverse()) if (!empty.firstChild) empty.remove();
  Plotly.purge(plot);
  // For the same reason, Plotly's random ids are replaced.
  return new XMLSerializer().serializeToString(svg).replaceAll(id, `${size}-${number}-`);
}

const charts = [];
const views = JSON.parse(document.getElementById("views").textContent);
all("details").forEach((details) => (details.open = true));
all(".report").forEach((report, at) => {
  view = views[at];
  for (const figure of all(".chart", report)) {
    const widths = [PRINT_WIDTHS.half, figure.matches(".wide") ? PRINT_WIDTHS.wide : 470];
    charts.push(widths.map((width) => asSvg(figure, width, charts.length)).join(""));
  }
});
document.body.replaceChildren();
document.body.dataset.charts = encodeURIComponent(JSON.stringify(charts));
