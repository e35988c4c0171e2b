"use strict";
// Keeping the chart and the tables in step with the menus.

function choose() {
  const problem = byId("problem").value, metric = byId("metric").value, all = byId("all").checked;
  for (const board of document.querySelectorAll(".board")) board.hidden = board.dataset.metric !== metric;
  for (const row of document.querySelectorAll("tr[data-problem]")) {
    row.hidden = !all && row.dataset.problem !== problem;
  }
  for (const place of document.querySelectorAll(".where")) place.textContent = all ? "" : `, on ${problem}`;
  byId("by-problem").classList.toggle("one-problem", !all);
  showChart(problem, metric);
}

for (const id of ["problem", "metric", "all", "curves-legend"]) byId(id).addEventListener("change", choose);
byId("checkpoint").addEventListener("input", showValues);
byId("download").addEventListener("click", downloadChart);
darkMode.addEventListener("change", () => draw());
addEventListener("beforeprint", () => draw(false, 660)); // pixels that fit A4 and Letter
addEventListener("afterprint", () => draw());
// A browser restores the menus after the scripts have run, and before this event.
addEventListener("pageshow", choose);
