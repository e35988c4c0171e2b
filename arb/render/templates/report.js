"use strict";

const byId = (id) => document.getElementById(id);
const charts = JSON.parse(byId("curves").textContent);
const DASHES = { solid: "solid", dashed: "dash", dotted: "dot", dashdot: "dashdot" };

function traces(line) {
  const shared = { x: line.budget, legendgroup: line.name, name: line.name };
  const edge = { ...shared, mode: "lines", line: { width: 0 }, showlegend: false, hoverinfo: "skip" };
  return [
    { ...edge, y: line.low },
    { ...edge, y: line.high, fill: "tonexty", fillcolor: line.colour + "26" },
    {
      ...shared,
      y: line.mean,
      mode: "lines+markers",
      marker: { size: 5 },
      line: { color: line.colour, dash: DASHES[line.dash], width: 2 },
      hovertemplate: "%{y:.3g} after %{x:,} labels",
      hoverlabel: { namelength: -1 },
    },
  ];
}

function draw(problem, metric) {
  const chart = charts.find((one) => one.problem === problem && one.metric === metric);
  const lines = chart ? chart.lines : [];
  const means = lines.flatMap((line) => line.mean);
  const decades = Math.log10(Math.max(...means) / Math.min(...means));
  const narrow = byId("chart").clientWidth < 600;
  const axis = (text, log) => ({
    title: { text },
    type: log ? "log" : "linear",
    gridcolor: "#eee",
    automargin: true,
  });
  const layout = {
    height: narrow ? 340 + 20 * lines.length : 440,
    margin: { t: 30, r: 10, b: 50, l: 50 },
    xaxis: { ...axis("labels", true), dtick: 1, exponentformat: "power" },
    yaxis: {
      ...axis(chart ? chart.axis : "no data", chart?.logarithmic),
      ...(chart?.logarithmic && { dtick: decades > 3 ? 1 : "D2", tickformat: "~g" }),
    },
    legend: { tracegroupgap: 0, ...(narrow && { orientation: "h", yref: "container", y: 0, yanchor: "bottom" }) },
    showlegend: true,
    font: { family: "system-ui, sans-serif" },
  };
  const config = { displaylogo: false, responsive: true, typesetMath: false, modeBarButtons: [["toImage", "resetScale2d"]] };
  Plotly.newPlot("chart", lines.flatMap(traces), layout, config);
}

function choose() {
  const problem = byId("problem").value, metric = byId("metric").value, all = byId("all").checked;
  const boards = [...document.querySelectorAll(".board")];
  const shown = boards.find((board) => board.dataset.metric === metric) ?? boards[0];
  for (const board of boards) board.hidden = board !== shown;
  for (const row of document.querySelectorAll("tr[data-problem]")) {
    row.hidden = !all && row.dataset.problem !== problem;
  }
  byId("by-problem").classList.toggle("one-problem", !all);
  draw(problem, metric);
}

// The first number in a cell, with milliseconds as seconds.
function numberIn(cell) {
  const found = cell.textContent.match(/(-?[\d.]+(?:e-?\d+)?)(\sms)?/);
  return found ? Number(found[1]) / (found[2] ? 1000 : 1) : NaN;
}

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (header.classList.contains("words")) return sign * a.textContent.localeCompare(b.textContent);
    const [x, y] = [a, b].map(numberIn);
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // cells without a number stay last
  };
  body.append(...[...body.rows].sort(compare));
}

for (const header of document.querySelectorAll(".sortable th")) {
  header.addEventListener("click", () => sortBy(header));
}
for (const id of ["problem", "metric", "all"]) byId(id).addEventListener("change", choose);
choose();
