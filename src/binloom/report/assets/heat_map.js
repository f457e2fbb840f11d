// PSI by variable and month. It is a table, so that long names wrap and it breaks across pages.

const HEAT_MAP_ROWS = 25;
const SEVERITY = { alert: 2, watch: 1, ok: 0 };
/** A sign keeps the status readable without colour. */
const SIGNS = { alert: "!", watch: "?", ok: "" };

/** Each variable with its months that have rows, by its latest status, its worst one, and then its latest PSI. */
function worstFirst(rows) {
  const ranked = [...Map.groupBy(rows.filter((row) => row.rows > 0), (row) => row.variable)].map(([name, months]) => {
    const severities = months.map((row) => SEVERITY[row.status]);
    return { name, months, now: severities.at(-1), ever: Math.max(...severities), psi: months.at(-1).psi };
  });
  return ranked.sort((a, b) => b.now - a.now || b.ever - a.ever || b.psi - a.psi);
}

function heatCell(row) {
  if (!row) return element("td", "");
  const made = element("td", `number ${row.status}`, `${row.psi?.toFixed(2) ?? "none"}${SIGNS[row.status] ?? ""}`);
  made.style.setProperty("--depth", Math.min(1, row.psi / 0.25));
  made.title = `${row.variable}, ${row.period}: ${row.rows} rows${row.reason ? `, ${row.reason}` : ""}`;
  return made;
}

function heatTable(ranked, periods) {
  const line = ({ name, months }) => {
    const byPeriod = new Map(months.map((row) => [row.period, row]));
    const title = element("td", "text long", element("div", "", nameLink(name)));
    return element("tr", "", title, ...periods.map((period) => heatCell(byPeriod.get(period))));
  };
  const head = element("tr", "", element("th", "", "Variable"), ...periods.map((p) => element("th", "number", p)));
  return element("table", "heat", element("thead", "", head), element("tbody", "", ...ranked.map(line)));
}

function periodsOf(rows) {
  return [...new Set(rows.filter((row) => row.rows > 0).map((row) => row.period))].sort();
}

function drawHeatMap(host, rows, most = HEAT_MAP_ROWS) {
  const ranked = worstFirst(rows);
  const frame = element("div", "scroll", heatTable(ranked.slice(0, most), periodsOf(rows)));
  host.replaceChildren(frame);
  frame.scrollLeft = frame.scrollWidth; // the latest months matter most
  if (ranked.length > most) {
    const more = element("button", "more", `These are the worst ${most}. Show all ${ranked.length} variables`);
    more.onclick = () => drawHeatMap(host, rows, ranked.length);
    host.append(more);
  }
}

/** Every variable and month, in as many tables as the width of a page takes. */
function wholeHeatMap(rows) {
  const [ranked, periods] = [worstFirst(rows), periodsOf(rows)];
  const size = Math.ceil(periods.length / Math.ceil(periods.length / 15));
  const parts = Map.groupBy(periods, (_, place) => Math.floor(place / size));
  return [...parts.values()].map((part) => heatTable(ranked, part));
}
