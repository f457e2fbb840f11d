// Fills the page: the contents, the list, the variable in view, and then the other sections.

const blocks = [...document.querySelectorAll("[data-rows]")];
const perVariable = blocks.filter((block) => block.closest(".per-variable"));
const overall = blocks.filter((block) => !perVariable.includes(block));
/** What a block may name in data-only, to have just some of its table's rows. */
const ONLY = {
  binned: (row) => row.status !== "dropped",
  unused: (row) => row.status !== "dropped" && !row.selected,
  changed: (row) => row.change !== "same",
};

function rowsIn({ dataset: { rows, only } }, variable) {
  return only ? rowsOf(rows, variable).filter(ONLY[only]) : rowsOf(rows, variable);
}

/** A chart of a trend needs its figure in two months at least, and one of the ends needs bins in an order. */
function hasEnough({ dataset: { trend, chart } }, rows) {
  if (chart === "ends") return rows.some((row) => row.kind === "range" || row.kind === "categories");
  if (!trend) return rows.length > 0;
  return new Set(rows.filter((row) => row[trend] !== null).map((row) => row.period)).size > 1;
}

/** Hides the blocks that have nothing to show before drawing any, since the others take their room. */
async function fill(chosen, variable) {
  const filled = chosen.map((block) => [block, rowsIn(block, variable)]);
  for (const [block, rows] of filled) block.hidden = !hasEnough(block, rows);
  for (const [block, rows] of filled) {
    if (variable !== undefined && variable !== current) return;
    if (block.hidden) continue;
    const [host, { chart }] = [block.querySelector(".host"), block.dataset];
    if (chart === "heat_map") drawHeatMap(host, rows);
    else if (chart) await drawChart(host, chart, rows, variable, host.clientWidth);
    else drawTable(block, block.dataset.rows, rows);
    await new Promise((resume) => setTimeout(resume)); // lets the browser paint, and answer a click
  }
}

function drawContents() {
  const link = (id, text) => Object.assign(element("a", "", text), { href: `#${id}` });
  for (const section of document.querySelectorAll("section")) {
    const title = section.querySelector("h2").textContent;
    const parts = section.querySelector("#sheets") ? sheets.map((name, place) => link(`sheet-${place}`, name)) : [];
    const named = parts.length > MOST_CHARTED ? [] : parts.flatMap((part) => [", ", part]).slice(1);
    document.querySelector("nav").append(link(section.id, section.dataset.tab ?? title));
    document.querySelector("#contents ol").append(element("li", "", link(section.id, title), element("p", "", ...named)));
  }
}

drawContents();
drawList();
const place = document.getElementById(location.hash.includes("=") ? "variables" : location.hash.slice(1));
const opening = followAddress();
await (current === undefined ? showVariable(variables.keys().next().value) : opening);
let hasMoved = false;
for (const event of ["wheel", "pointerdown", "keydown"]) addEventListener(event, () => (hasMoved = true));
await fill(overall.filter((block) => !block.closest(".print-only")));
if (!hasMoved) place?.scrollIntoView(); // what was drawn above it has pushed it down
document.body.dataset.drawn = "all";
