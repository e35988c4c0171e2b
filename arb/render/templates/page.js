"use strict";
// Sorting the tables, and copying them.

const VERDICTS = ["kept", "open", "broken"];
const names = new Intl.Collator("en", { numeric: true });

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
  const isVerdict = header.textContent === "promise";
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (header.classList.contains("words") && !isVerdict) return sign * names.compare(a.textContent, b.textContent);
    const [x, y] = [a, b].map(isVerdict ? (cell) => VERDICTS.indexOf(cell.textContent.trim()) : numberIn);
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // cells without a number stay last
  };
  body.append(...[...body.rows].sort(compare));
}

async function copy(button) {
  const status = button.parentElement.querySelector("[role=status]");
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    status.textContent = "Copied.";
  } catch {
    status.textContent = "The browser refused; arb leaderboard --format prints the same.";
  }
}

for (const header of document.querySelectorAll(".sortable th")) {
  header.addEventListener("click", () => sortBy(header));
}
for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => copy(button));
}
