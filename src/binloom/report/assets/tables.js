// Reads the embedded tables and draws them. Users' text only ever enters the page as text nodes.

const { tables, charts } = JSON.parse(document.getElementById("data").textContent);

const PILL_COLUMNS = new Set(["flag", "status", "evidence", "change"]);
const BARS = { bins: ["bad_rate", "lift"], score_bands: ["bad_rate", "lift"], coefficients: ["reliance"] };
const HUGE = 1e299;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function valueAt({ texts, values }, place) {
  return texts ? (texts[values[place]] ?? null) : values[place];
}

/** A table's rows as objects: all of them, or those of one variable. */
function rowsOf(name, variable) {
  const columns = Object.entries(tables[name]);
  const rows = [];
  for (let place = 0; place < columns[0][1].values.length; place++) {
    if (variable !== undefined && valueAt(tables[name].variable, place) !== variable) continue;
    const row = {};
    for (const [key, column] of columns) row[key] = valueAt(column, place);
    rows.push(row);
  }
  return rows;
}

const formats = new Map();

function formatted(table, key, value) {
  if (value === null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  const { digits, extra_digits, percent, floor } = tables[table][key];
  if (digits === null) return String(value);
  if (value > HUGE) return "∞";
  if (floor && value < floor) return `<${floor}`;
  if (!formats.has(key)) {
    const places = { minimumFractionDigits: digits, maximumFractionDigits: digits + extra_digits };
    const style = percent ? "percent" : "decimal";
    formats.set(key, new Intl.NumberFormat("en-US", { style, signDisplay: "negative", ...places }));
  }
  return formats.get(key).format(value);
}

function nameButton(variable) {
  const button = element("button", "name", variable);
  button.dataset.variable = button.title = variable;
  return button;
}

const variableNames = new Set(tables.variables.variable.texts);

function cell(table, key, value, largest) {
  const text = formatted(table, key, value);
  if (key === "variable" && variableNames.has(value)) return element("td", "", nameButton(value));
  if (PILL_COLUMNS.has(key) && text) return element("td", "", element("span", `pill ${text}`, text));
  if (tables[table][key].digits === null) return element("td", text.length > 32 ? "long" : "", text);
  const made = element("td", "number", text);
  if (largest > 0 && value > 0) {
    made.classList.add("bar");
    made.style.setProperty("--size", `${(100 * value) / largest}%`);
  }
  return made;
}

const collator = new Intl.Collator(undefined, { numeric: true });

/** Empty cells stay last in either direction. Bins sort in their own order, not by their labels. */
function comparing(key, direction) {
  const value = (row) => (key === "label" ? row.bin : row[key]);
  const empty = (row) => value(row) === null || value(row) === "";
  const order = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  return (a, b) => (empty(a) || empty(b) ? empty(a) - empty(b) : direction * order(value(a), value(b)));
}

function heading(table, key, sort) {
  const { heading, digits, meaning } = tables[table][key];
  const made = element("th", digits === null ? "" : "number", element("button", "", heading));
  Object.assign(made, { scope: "col", title: meaning });
  made.onclick = () => {
    const descending = made.ariaSort ? made.ariaSort === "ascending" : digits !== null;
    for (const other of made.parentNode.children) other.ariaSort = null;
    made.ariaSort = descending ? "descending" : "ascending";
    sort(comparing(key, descending ? -1 : 1));
  };
  return made;
}

/** Draws a sortable table in the block, and wires up the block's search box if it has one. */
function drawTable(block, table, rows) {
  const keys = block.dataset.columns.split(" ").filter((key) => key in tables[table]);
  const largest = keys.map((key) => (BARS[table]?.includes(key) ? Math.max(...rows.map((row) => row[key])) : 0));
  const line = (row) => element("tr", "", ...keys.map((key, i) => cell(table, key, row[key], largest[i])));
  const lines = new Map(rows.map((row) => [row, line(row)]));
  const body = element("tbody", "", ...lines.values());
  const sort = (compare) => body.append(...[...rows].sort(compare).map((row) => lines.get(row)));
  const head = element("thead", "", element("tr", "", ...keys.map((key) => heading(table, key, sort))));
  const none = element("p", "none", "Nothing matches.");
  none.hidden = true;
  block.querySelector(".host").replaceChildren(element("table", "", head, body), none);

  block.querySelector("input")?.addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const [row, shown] of lines) {
      const texts = [...keys.map((key) => row[key]), row.description];
      shown.hidden = !texts.some((text) => typeof text === "string" && text.toLowerCase().includes(wanted));
    }
    none.hidden = Boolean(body.querySelector("tr:not([hidden])"));
  });
}
