// Gives the Vega-Lite charts their rows, and fits them to the page.

const HEAT_MAP_ROWS = 25;
const HEAT_MAP_STEP = 22;
const SEVERITY = { alert: 2, watch: 1, ok: 0 };
const views = new WeakMap();

async function embed(host, name, rows, size = {}) {
  const spec = { ...structuredClone(charts[name]), ...size, datasets: { rows } };
  if (spec.vconcat) {
    // Vega-Lite cannot fit stacked views to a width, so room is left for their axes.
    for (const part of spec.vconcat) part.width = Math.max(240, host.clientWidth - 115);
  } else {
    Object.assign(spec, { width: host.clientWidth, autosize: { type: "fit-x", contains: "padding" } });
  }
  views.get(host)?.finalize();
  const canvas = element("div", "");
  host.replaceChildren(canvas);
  // `ast` makes Vega interpret its expressions, since the page's security policy forbids eval.
  const result = await vegaEmbed(canvas, spec, { actions: false, renderer: "svg", ast: true });
  views.set(host, result);
  return result.view;
}

/** The variables by their worst status, and then by their latest PSI. */
function worstFirst(rows) {
  const worst = new Map();
  for (const { variable, status, psi } of rows) {
    const before = worst.get(variable) ?? { ever: 0 };
    const now = SEVERITY[status];
    worst.set(variable, psi === null ? before : { now, ever: Math.max(before.ever, now), psi });
  }
  const order = ([, a], [, b]) => b.now - a.now || b.ever - a.ever || b.psi - a.psi;
  return [...worst].sort(order).map(([variable]) => variable);
}

async function drawHeatMap(host, rows, most = HEAT_MAP_ROWS) {
  const names = worstFirst(rows);
  const places = new Map(names.slice(0, most).map((name, place) => [name, place]));
  const placed = rows.map((row) => ({ ...row, place: places.get(row.variable) }));
  const shown = placed.filter((row) => row.place !== undefined);
  const view = await embed(host, "heat_map", shown, { height: HEAT_MAP_STEP * places.size });
  view.addEventListener("click", (_, item) => item?.datum?.variable && openVariable(item.datum.variable));
  if (names.length > most) {
    const more = element("button", "more", `Show all ${names.length} variables`);
    more.onclick = () => drawHeatMap(host, rows, names.length);
    host.append(more);
  }
}

function drawChart(block, rows) {
  const [host, name] = [block.querySelector(".host"), block.dataset.chart];
  if (name === "heat_map") return drawHeatMap(host, rows);
  if (name !== "shift") return embed(host, name, rows);
  const month = valueAt(tables.variables.month, 0);
  return embed(host, name, rows.filter((row) => row.period === month));
}
