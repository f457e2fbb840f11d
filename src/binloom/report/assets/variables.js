// The list of variables, and the one that is in view.

const FACTS = "type method iv gini explained capped_explained trend missing_share top_share noise_floor rows bad_rate mean".split(" ");

const variables = new Map(rowsOf("variables").map((row) => [row.variable, row]));
const list = document.getElementById("list");
let current;

function remark(flag, text) {
  return element("p", "", pill(flag), " ", text);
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
    row.why && row.status !== "dropped" && remark(row.selected ? selectedFlag : "left out", row.why),
  ].filter(Boolean);
}

/** A dropped variable has no figures, so its reason takes their place. */
function drawList() {
  for (const [row, line] of drawTable(list, "variables", [...variables.values()])) {
    if (row.status !== "dropped") continue;
    const figures = [...line.querySelectorAll(".number")];
    for (const figure of figures) figure.remove();
    line.firstChild.after(Object.assign(element("td", "why", row.reason), { colSpan: figures.length }));
  }
}

function showVariable(name) {
  current = name;
  for (const link of list.querySelectorAll(".name")) {
    link.closest("tr").classList.toggle("current", link.dataset.variable === name);
  }
  document.getElementById("variable-name").textContent = name;
  document.getElementById("variable-facts").replaceChildren(...factsOf(variables.get(name)));
  return fill(perVariable, name);
}

function searchList(text) {
  const search = list.querySelector("input");
  search.value = text;
  search.dispatchEvent(new Event("input"));
}

/** Shows what the address names: `#variable=age`, or `#flag=dropped` for the list of those that have a flag. */
function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  if (!asked.has("variable") && !asked.has("flag")) return;
  searchList(asked.has("flag") ? `flag:${asked.get("flag")}` : "");
  document.getElementById("variables").scrollIntoView();
  const name = asked.get("variable") ?? list.querySelector("tbody tr:not([hidden]) .name")?.dataset.variable;
  if (!variables.has(name)) {
    current = null;
    document.getElementById("variable-name").textContent = "This report has no such variable";
    document.getElementById("variable-facts").replaceChildren(name ?? "");
    for (const block of perVariable) block.hidden = true;
    return;
  }
  const drawn = showVariable(name);
  const host = list.querySelector(".host");
  host.scrollTop = list.querySelector(".current").offsetTop - host.clientHeight / 2;
  return drawn;
}

// A click in the list changes the address too, but leaves the page and the search as they are.
list.addEventListener("click", (event) => {
  const link = event.target.closest("tbody tr")?.querySelector(".name");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.hash);
  showVariable(link.dataset.variable);
});
// A link to the address that is already shown changes no hash, and is followed all the same.
document.addEventListener("click", (event) => {
  if (!event.defaultPrevented && event.target.closest("a")?.hash === location.hash) followAddress();
});
addEventListener("hashchange", followAddress);
