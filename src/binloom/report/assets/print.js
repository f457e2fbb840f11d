// The paper document. It is built when printing starts, apart from the screen's tables, so no search or fold can cut it.

/** The width of the text on A4, in pixels and in characters of a table. */
const PAGE_WIDTH = 680;
const PAGE_CHARACTERS = 108;
/** With more sheets than this, their charts would hold up printing, so they have only the bars in their tables. */
const MOST_CHARTED = 40;
/** The columns that say what a row is, which each part of a split table repeats. */
const ROW_NAMES = new Set(["variable", "label", "rule", "sample", "period", "grade", "model"]);

/** A table that is too wide for the page becomes several. */
function paperTables(table, names, rows) {
  const keys = keysOf(names, table, rows);
  const room = (key) => {
    const words = tables[table][key].heading.split(" ");
    const widths = [...words, ...rows.map((row) => formatted(table, key, row[key]))].map(widthOf);
    return 1.5 + Math.min(SHORT, widths.reduce((a, b) => Math.max(a, b)));
  };
  const repeated = keys.filter((key) => ROW_NAMES.has(key));
  const spare = PAGE_CHARACTERS - repeated.reduce((sum, key) => sum + room(key), 0);
  const parts = [[]];
  let used = 0;
  for (const key of keys.filter((key) => !ROW_NAMES.has(key))) {
    if (used && used + room(key) > spare) [used, parts[parts.length]] = [0, []];
    used += room(key);
    parts.at(-1).push(key);
  }
  return parts.map((part) => tableOf(table, keys.filter((key) => ROW_NAMES.has(key) || part.includes(key)), rows)[0]);
}

function drawOnPaper(block, variable) {
  const { rows: table, chart, columns, paper } = block.dataset;
  const [rows, host] = [rowsIn(block, variable), element("div", "paper")];
  block.hidden = !hasEnough(block, rows) || Boolean(chart && variable !== undefined && sheets.length > MOST_CHARTED);
  if (block.hidden) return;
  block.append(host);
  // Vega waits on no timer or request here, so a chart is whole before the browser lays out the pages.
  if (chart === "heat_map") host.append(...wholeHeatMap(rows));
  else if (chart) drawChart(host, chart, rows, variable, PAGE_WIDTH);
  else host.append(...paperTables(table, paper || columns, rows));
  // A browser leaves buttons blank in the headings that it repeats on each page.
  for (const button of host.querySelectorAll("th button")) button.replaceWith(button.textContent);
  block.classList.toggle("whole", chart ? chart !== "heat_map" : rows.length <= 14);
}

function sheetOf(name, place) {
  const sheet = document.getElementById("sheet").content.firstElementChild.cloneNode(true);
  sheet.id = `sheet-${place}`;
  sheet.querySelector("h3").textContent = name;
  sheet.querySelector(".facts").append(...factsOf(variables.get(name)));
  document.getElementById("sheets").append(sheet);
  for (const block of sheet.querySelectorAll("[data-rows]")) drawOnPaper(block, name);
}

let folded;

function startPrinting() {
  if (!document.querySelector(".paper")) {
    for (const block of overall) drawOnPaper(block);
    sheets.forEach(sheetOf);
  }
  folded ??= [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
}

function endPrinting() {
  for (const details of folded ?? []) details.open = false;
  folded = undefined;
}

addEventListener("beforeprint", startPrinting);
addEventListener("afterprint", endPrinting);
matchMedia("print").addEventListener("change", ({ matches }) => (matches ? startPrinting() : endPrinting()));
