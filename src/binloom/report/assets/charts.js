// Gives the Vega-Lite charts their rows, and fits them to the page.

/** A level or a name that is wider than this many characters would be cut short on an axis. */
const AXIS_ROOM = 9;
const LEGEND_ROOM = 20;
/** The least width of a bin, in pixels, at which its figure can be read. A chart that needs more scrolls. */
const BIN_WIDTH = 38;
const views = new WeakMap();

/** Each text, less the long start that it shares with another, so that what tells them apart is not cut off. */
function toldApart(texts, room) {
  const sorted = [...new Set(texts)].sort();
  return new Map(
    sorted.map((text, place) => {
      const letters = [...text];
      const others = [sorted[place - 1], sorted[place + 1]].map((other) => [...(other ?? "")]);
      const shared = Math.max(...others.map((other) => [...letters, ""].findIndex((letter, at) => letter !== other[at])));
      const isHidden = widthOf(text) > room && widthOf(letters.slice(0, shared).join("")) > room / 2;
      return [text, isHidden ? `…${letters.slice(shared - 1).join("")}` : text];
    }),
  );
}

/** Whether a variable's levels are so long that its charts and its table also give each bin a number. */
function needsNumbers(bins) {
  const isLong = ({ label }) => widthOf(label.split(" | ")[0]) > AXIS_ROOM;
  return bins.some((row) => row.kind === "rectangle" || (row.kind === "categories" && isLong(row)));
}

/** The rows, each with a `short` name for an axis or a legend. */
function named(name, rows, variable) {
  if (variable !== undefined && name !== "pair") {
    const bins = rowsOf("bins", variable);
    if (!needsNumbers(bins)) return rows;
    const short = toldApart(rows.map((row) => row.label), AXIS_ROOM);
    // No short text tells rectangles apart, so they go by their numbers in the heat map.
    const isRectangle = (row) => bins[row.bin]?.kind === "rectangle";
    const text = (row) => (isRectangle(row) ? `#${row.bin + 1}` : `${row.bin + 1}. ${short.get(row.label)}`);
    return rows.map((row) => ({ ...row, short: text(row) }));
  }
  const key = { score_shift: "variable", hits_by_month: "rule" }[name];
  if (!key) return rows;
  const short = toldApart(rows.map((row) => row[key]), LEGEND_ROOM);
  const places = [...short.keys()];
  return rows.map((row) => ({ ...row, short: short.get(row[key]), place: places.indexOf(row[key]) }));
}

/** The pixels that an axis of a continuous target's means needs beyond one of percentages. */
function roomForMeans(rows) {
  if (!("mean" in rows[0])) return 0;
  const longest = rows.reduce((most, row) => Math.max(most, Math.abs(row.mean)), 100);
  return 15 + 6.5 * (Math.round(longest).toLocaleString("en-US").length - 3);
}

async function drawChart(host, name, rows, variable, width) {
  const shown = name === "shift" ? rows.filter((row) => row.period === valueAt(tables.variables.month, 0)) : rows;
  const spec = { ...structuredClone(charts[name]), datasets: { rows: named(name, shown, variable) } };
  // Vega-Lite cannot fit stacked views to a width, so room is left for their axes.
  const least = host.matches(".paper") ? 0 : BIN_WIDTH * rows.length;
  const more = roomForMeans(rows);
  for (const part of spec.vconcat ?? []) part.width = Math.max(least, width - 115 - more);
  spec.params = [{ name: "legendRoom", value: width - 60 - more }];
  if (!spec.vconcat) Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  if (!spec.vconcat && host.closest("article")) spec.height = 130; // so that a printed sheet fits its page
  views.get(host)?.finalize();
  const canvas = element("div", "");
  host.replaceChildren(canvas);
  // `ast` makes Vega interpret its expressions, since the page's security policy forbids eval.
  views.set(host, await vegaEmbed(canvas, spec, { actions: false, renderer: "svg", ast: true }));
}
