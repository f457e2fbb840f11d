// Reads the embedded tables and draws them. Users' text only ever enters the page as text nodes.

const { tables, charts, sheets, selectedFlag } = JSON.parse(document.getElementById("data").textContent);
for (const { variable } of Object.values(tables)) {
  if (variable?.runs) variable.values = variable.values.flatMap((rows, place) => Array(rows).fill(place));
}

const PILL_COLUMNS = new Set(["status", "evidence", "change", "level"]);
const BARS = { bins: ["bad_rate", "lift", "explained"], score_bands: ["bad_rate", "lift"], coefficients: ["reliance"] };
const HUGE = 1e299;
/** Texts wider than this many characters wrap. */
const SHORT = 22;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function valueAt({ texts, values, scale }, place) {
  const value = values[place];
  return texts ? (texts[value] ?? null) : scale && value ? value / scale : value;
}

/** About how many characters wide a text is. Chinese ones count double. */
function widthOf(text) {
  return text.length + (text.match(/[\u1100-\u11ff\u2e80-\ud7ff\uf900-\uffef]/g)?.length ?? 0);
}

const placesByVariable = new Map();

/** A table's rows as objects: all of them, or those of one variable. */
function rowsOf(name, variable) {
  const columns = Object.entries(tables[name]);
  const all = () => columns[0][1].values.keys();
  if (variable !== undefined && !placesByVariable.has(name)) {
    placesByVariable.set(name, Map.groupBy(all(), (place) => valueAt(tables[name].variable, place)));
  }
  return Array.from(variable === undefined ? all() : (placesByVariable.get(name).get(variable) ?? []), (place) => {
    const row = {};
    for (const [key, column] of columns) row[key] = valueAt(column, place);
    return row;
  });
}

const formats = new Map();
const LARGE_AMOUNT = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

function formatted(table, key, value) {
  if (value === null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  const column = tables[table][key];
  const { type, digits, extra_digits, percent, floor } = column;
  if (digits === null) return String(value);
  if (value > HUGE) return "∞";
  if (floor && value < floor) return `<${floor}`;
  if (type === "amount" && Math.abs(value) >= 100) return LARGE_AMOUNT.format(value);
  if (!formats.has(column)) {
    const places = { minimumFractionDigits: digits, maximumFractionDigits: digits + extra_digits };
    const style = percent ? "percent" : "decimal";
    formats.set(column, new Intl.NumberFormat("en-US", { style, signDisplay: "negative", ...places }));
  }
  return formats.get(column).format(value);
}

const variableNames = new Set(tables.variables.variable.texts);

/** A link that opens the variable, if the page has it. A long name may break after an underscore. */
function nameLink(variable) {
  if (!variableNames.has(variable)) return variable;
  const parts = widthOf(variable) > SHORT ? variable.split(/(?<=_)/) : [variable];
  const link = element("a", "name", ...parts.flatMap((part) => [element("wbr"), part]).slice(1));
  link.href = `#${new URLSearchParams({ variable })}`;
  link.dataset.variable = link.title = variable;
  return link;
}

function pill(word) {
  return element("span", `pill ${word}`, word);
}

function cell(table, key, value, largest) {
  const text = formatted(table, key, value);
  if (key === "flag") return element("td", "flags", ...text.split(" ").filter(Boolean).flatMap((f) => [pill(f), " "]));
  if (PILL_COLUMNS.has(key) && text) return element("td", "", pill(text));
  if (tables[table][key].digits === null) {
    const kind = widthOf(text) > SHORT ? "text long" : "text";
    return element("td", kind, element("div", "", key === "variable" ? nameLink(text) : text));
  }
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

/** The columns that the block asks for, less those that are empty in every row. */
function keysOf(names, table, rows) {
  return names.split(" ").filter((key) => key in tables[table] && rows.some((row) => (row[key] ?? "") !== ""));
}

/** A sortable table, and each row's line in it. */
function tableOf(table, keys, rows) {
  const largest = keys.map((key) => (BARS[table]?.includes(key) ? Math.max(...rows.map((row) => row[key])) : 0));
  const line = (row) => element("tr", "", ...keys.map((key, i) => cell(table, key, row[key], largest[i])));
  const lines = new Map(rows.map((row) => [row, line(row)]));
  if (table === "bins" && needsNumbers(rows)) {
    for (const [row, shown] of lines) shown.firstChild.firstChild.dataset.number = row.bin + 1;
  }
  const body = element("tbody", "", ...lines.values());
  const sort = (compare) => body.append(...[...rows].sort(compare).map((row) => lines.get(row)));
  const head = element("thead", "", element("tr", "", ...keys.map((key) => heading(table, key, sort))));
  return [element("table", "", head, body), lines];
}

/** `flag:noise` finds the rows with that flag. Any other text is looked for in the texts shown, and the description. */
function matches(row, keys, wanted) {
  if (wanted.startsWith("flag:")) return Boolean(row.flag?.split(" ").includes(wanted.slice("flag:".length)));
  const texts = [...keys.map((key) => row[key]), row.description];
  return texts.some((text) => typeof text === "string" && text.toLowerCase().includes(wanted));
}

/** Draws the table in the block, wires up the block's search box if it has one, and gives each row's line. */
function drawTable(block, table, rows) {
  const keys = keysOf(block.dataset.columns, table, rows);
  const [drawn, lines] = tableOf(table, keys, rows);
  const [search, found] = [block.querySelector("input"), block.querySelector("output")];
  block.querySelector(".host").replaceChildren(drawn);
  const filter = () => {
    const wanted = search.value.trim().toLowerCase();
    for (const [row, line] of lines) line.hidden = !matches(row, keys, wanted);
    const count = drawn.querySelectorAll("tbody tr:not([hidden])").length;
    found.textContent = !wanted ? "" : count ? `${count} of ${lines.size}` : "Nothing matches.";
  };
  search?.addEventListener("input", filter);
  if (search?.value) filter();
  return lines;
}
