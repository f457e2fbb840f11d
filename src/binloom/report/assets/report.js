// Fills the page: the list, the variable in view, and then the sections below.

const FACTS = ["type", "method", "trend", "missing_share", "top_share", "noise_floor", "rows", "bad_rate"];

const variables = new Map(rowsOf("variables").map((row) => [row.variable, row]));
const list = document.getElementById("list");
const blocks = [...document.querySelectorAll("[data-rows]")];
const perVariable = blocks.filter((block) => block.closest(".per-variable"));
const overall = blocks.filter((block) => !perVariable.includes(block));
let current;

/** A chart of a trend needs its figure in two months at least. */
function hasEnough({ dataset: { trend } }, rows) {
  if (!trend) return rows.length > 0;
  return new Set(rows.filter((row) => row[trend] !== null).map((row) => row.period)).size > 1;
}

/** Hides the blocks that have nothing to show before drawing any, since the others take their room. */
async function fill(chosen, variable) {
  const filled = chosen.map((block) => [block, rowsOf(block.dataset.rows, variable)]);
  for (const [block, rows] of filled) block.hidden = !hasEnough(block, rows);
  for (const [block, rows] of filled) {
    if (variable !== undefined && variable !== current) return;
    if (block.hidden) continue;
    await (block.dataset.chart ? drawChart(block, rows) : drawTable(block, block.dataset.rows, rows));
    await new Promise((resume) => setTimeout(resume)); // lets the browser paint, and answer a click
  }
}

function remark(flag, text) {
  return element("p", "", element("span", `pill ${flag}`, flag), " ", text);
}

function factsOf(row) {
  const known = FACTS.filter((key) => (row[key] ?? "") !== "").map((key) =>
    element("span", "", `${tables.variables[key].heading} `, element("b", "", formatted("variables", key, row[key]))),
  );
  const verdict = row.status === "binned" ? row.decision : row.status;
  return [
    row.description && element("p", "", row.description),
    element("p", "known", ...known),
    row.leakage && remark("leakage", row.leakage),
    row.instability && remark(row.stability, `In ${row.month}, ${row.instability}`),
    row.reason && remark(verdict, row.reason),
  ].filter(Boolean);
}

function showVariable(name) {
  current = name;
  for (const button of list.querySelectorAll(".name")) {
    button.closest("tr").classList.toggle("current", button.dataset.variable === name);
  }
  document.getElementById("variable-name").textContent = name;
  document.getElementById("variable-facts").replaceChildren(...factsOf(variables.get(name)));
  return fill(perVariable, name);
}

function openVariable(name) {
  showVariable(name);
  const [line, host] = [list.querySelector(".current"), list.querySelector(".host")];
  host.scrollTop = line.offsetTop - host.clientHeight / 2;
  document.getElementById("variables").scrollIntoView();
}

function drawNavigation() {
  for (const section of document.querySelectorAll("section")) {
    const link = element("a", "", section.querySelector("h2").textContent);
    link.href = `#${section.id}`;
    document.querySelector("nav").append(link);
  }
}

document.addEventListener("click", ({ target }) => {
  const listed = target.closest("#list tbody tr")?.querySelector(".name");
  if (listed) showVariable(listed.dataset.variable);
  else if (target.matches(".name")) openVariable(target.dataset.variable);
});

drawNavigation();
drawTable(list, "variables", [...variables.values()]);
await showVariable(variables.keys().next().value);
await fill(overall);
document.body.dataset.drawn = "all";
