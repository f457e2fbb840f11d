// The bin editor's page. It draws the `variables` and the `view` that editor.py computes, and sends back what is done.
// Users' text only ever goes into text nodes and attributes.

const SVG = "http://www.w3.org/2000/svg";
const DRAWN = new Set(["svg", "g", "rect", "line", "circle", "path", "text", "title"]);
const COLOURS = ["#33679e", "#b93a32", "#3d8f7a", "#c98a12", "#7d5ba6", "#8a6d4b", "#d17ba5", "#5f6b7a", "#2aa1b8", "#8f9a27"];
const FLAGS = { edited: "edited", limit: "breaks a limit", leak: "leak?", noise: "noise", dropped: "dropped" };
const MARGIN = { left: 46, right: 14 };

function h(tag, attributes = {}, ...children) {
  const node = DRAWN.has(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

const fixed = (value, digits) => (value == null ? "" : value.toFixed(digits));
const percent = (value) => (value == null ? "" : `${(100 * value).toFixed(1)}%`);
const colour = (bin) => COLOURS[bin.id % COLOURS.length];
const isOrdered = (bin) => bin.kind === "range" || bin.kind === "categories";
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const places = (amount) => (Math.abs(amount) >= 100 ? 2 : 4);
const amount = (value) => value?.toLocaleString("en-US", { minimumFractionDigits: places(value), maximumFractionDigits: places(value) }) ?? "";
/** The bad rate or the mean of some rows. */
const actual = (view, row) => (view.is_continuous ? amount : percent)(row.actual);
/** An IV to so many places, or a share of variance. */
const power = (view, value, digits) => (view.is_continuous && value != null ? `${fixed(100 * value, 2)}%` : fixed(value, digits));

function tip(view, what, row) {
  const outcome = row.actual == null ? "no outcomes" : view.is_continuous ? `mean ${actual(view, row)}` : `${actual(view, row)} bad`;
  return h("title", {}, `${what}: ${row.rows.toLocaleString()} rows, ${outcome}`);
}

/** The handlers of an input that reports a number on Enter, or when it is left changed. An empty one gives null. */
function onNumber(report) {
  return { onchange: ({ target }) => report(target.value.trim() === "" ? null : Number.isFinite(+target.value) ? +target.value : target.value) };
}

const plain = (tick) => tick.toLocaleString("en-US", { maximumSignificantDigits: 15 });

/** The function from a value to its height, horizontal rules with their values, and the room that those take on the left. */
function scale(low, high, top, bottom, width, text = plain) {
  const rough = (high - low || 1) / 4;
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((n) => n >= rough);
  const [first, last] = [Math.floor(low / step), Math.max(Math.ceil(high / step), Math.floor(low / step) + 1)];
  const y = (value) => bottom - ((value / step - first) / (last - first)) * (bottom - top);
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => +((first + i) * step).toPrecision(15));
  const left = Math.max(MARGIN.left, ...ticks.map((tick) => 6.5 * text(tick).length + 8));
  const rules = ticks.map((tick) => [
    h("line", { class: "rule", x1: left, x2: width - MARGIN.right, y1: y(tick), y2: y(tick) }),
    h("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, text(tick)),
  ]);
  return [y, rules, left];
}

/** The bins of a numeric variable over its fine distribution, with a handle on each cut. */
function cutChart(view, width, edit) {
  const [top, bottom, height] = [46, 250, 272];
  const ranges = view.bins.filter(isOrdered);
  const known = [...view.slots.filter((s) => s.rows >= 20), ...ranges].flatMap((row) => row.drawn ?? []);
  const [lowest, highest] = view.is_continuous && known.length ? [Math.min(...known), Math.max(...known)] : [0, Math.max(...known, 0.001)];
  const [y, rules, left] = scale(lowest, highest, top, bottom, width, view.is_continuous ? plain : (tick) => `${+(100 * tick).toPrecision(6)}%`);
  const slot = (width - left - MARGIN.right) / view.slots.length;
  const x = (position) => left + position * slot;
  const largest = Math.max(...view.slots.map((s) => s.share), 1e-9);
  const ends = [0, ...view.cuts.map((cut) => cut.position), view.slots.length];
  const every = Math.ceil((7 * Math.max(...view.slots.map((s) => s.start.length)) + 14) / slot);
  const positionOf = (event) => {
    const box = svg.getBoundingClientRect();
    return (((event.clientX - box.left) * width) / box.width - left) / slot;
  };

  function handle(cut, place) {
    const rowTop = place % 2 ? 22 : 2; // neighbours take turns, so that close cuts stay readable
    const label = h("text", { y: rowTop + 13, "text-anchor": "middle" }, String(cut.value));
    const half = 4 * String(cut.value).length + 6;
    let dragged = null;
    const node = h(
      "g",
      {
        class: "cut", transform: `translate(${x(cut.position)})`, tabindex: 0, "data-key": `cut ${place}`,
        role: "slider", "aria-label": `Cut ${place + 1}`, "aria-valuenow": cut.value,
        onpointerdown: (event) => { node.setPointerCapture(event.pointerId); dragged = { from: event.clientX, to: null }; },
        onpointermove: (event) => {
          if (!dragged || (dragged.to == null && Math.abs(event.clientX - dragged.from) < 3)) return;
          dragged.to = Math.min(Math.max(Math.round(positionOf(event)), 1), view.slots.length - 1);
          node.setAttribute("transform", `translate(${x(dragged.to)})`);
          label.textContent = view.slots[dragged.to]?.start ?? "";
        },
        onpointerup: () => { if (dragged?.to != null) edit("move", { what: cut.value, position: dragged.to }); dragged = null; },
        ondblclick: (event) => { event.stopPropagation(); edit("merge", { bins: [place, place + 1] }); },
        onkeydown: (event) => {
          const by = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
          if (by) edit("nudge", { cut: place, by });
          else if (event.key === "Delete" || event.key === "Backspace") edit("merge", { bins: [place, place + 1] });
          else return;
          event.preventDefault();
        },
      },
      h("rect", { class: "reach", x: -6, width: 12, y: rowTop, height: bottom - rowTop }),
      h("line", { y1: rowTop + 18, y2: bottom }),
      h("rect", { class: "tag", x: -half, width: 2 * half, y: rowTop, height: 18, rx: 4 }),
      label,
    );
    return node;
  }

  const svg = h(
    "svg",
    { class: "cuts", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Bins and cuts", ondblclick: (event) => edit("split", { position: positionOf(event) }) },
    rules,
    view.slots.map((s, i) => {
      const tall = (s.share / largest) * (bottom - top) * 0.45;
      return [
        h("rect", { class: "slot", x: x(i) + 0.5, width: Math.max(slot - 1, 1), y: bottom - tall, height: tall }, tip(view, `From ${s.start}`, s)),
        i % every === 0 && x(i) + 7 * s.start.length < width && h("text", { x: x(i), y: bottom + 15 }, s.start),
      ];
    }),
    view.slots.map((s, i) => s.drawn != null && s.drawn >= lowest && s.drawn <= highest && h("circle", { class: "rate", cx: x(i + 0.5), cy: y(s.drawn), r: 2.5 }, tip(view, `From ${s.start}`, s))),
    ranges.map((bin, i) => bin.drawn != null && h("line", { class: "step", stroke: colour(bin), x1: x(ends[i]), x2: x(ends[i + 1]), y1: y(bin.drawn), y2: y(bin.drawn) }, tip(view, bin.label, bin))),
    view.cuts.map(handle),
  );
  const typed = h("input", { "data-key": "add cut", "aria-label": "Add a cut at", placeholder: "value", size: 9, ...onNumber((at) => at != null && edit("split", { at })) });
  return [
    svg,
    h("p", { class: "help" }, `Bars are rows, dots their ${view.words.actual_name}, and lines each bin's. Drag a cut, or use ← and →. Double-click to add a cut, or on one to remove it (Delete).`),
    h("label", {}, "Add a cut at ", typed),
  ];
}

/** The groups of a categorical variable, with levels to drag between them. */
function groupBoard(view, edit, send) {
  let carried = null;
  const dropZone = (report) => ({
    ondragover: (event) => carried != null && event.preventDefault(),
    ondrop: (event) => { event.preventDefault(); event.stopPropagation(); if (carried != null) report(carried); },
  });
  const chip = (row, place) =>
    h(
      "span",
      {
        class: "level", draggable: "true", tabindex: 0, role: "button", "data-key": `level ${row.level}`, title: `${row.level}: ${row.rows.toLocaleString()} rows`,
        ondragstart: (event) => { carried = row.level; event.dataTransfer.setData("application/x-binloom", "level"); event.stopPropagation(); },
        onkeydown: (event) => {
          const to = place + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? NaN);
          if (to >= 0 && to < view.groups.length) edit("move", { what: row.level, to });
          else if (event.key === "Enter") edit("split", { at: row.level });
          else return;
          event.preventDefault();
        },
      },
      h("span", { class: "name" }, row.level), h("small", {}, `${actual(view, row)} of ${row.rows.toLocaleString()}`),
    );
  return [
    h("input", { type: "search", "data-key": "find level", "aria-label": "Find a level", placeholder: "Find a level", value: view.query, onchange: ({ target }) => send("find", { text: target.value }) }),
    view.groups.map((group, place) =>
      h(
        "div",
        { class: "group", role: "group", "aria-label": `Bin ${place}`, style: `border-left-color: ${colour(view.bins[place])}`, ...dropZone((what) => edit("move", { what, to: place })) },
        h("b", {}, `${place} · ${actual(view, view.bins[place])}`),
        h("div", {}, group.levels.map((row) => chip(row, place)), group.more > 0 && h("small", {}, `and ${group.more.toLocaleString()} more: find them above`)),
      ),
    ),
    h("div", { class: "group new", role: "group", "aria-label": "New bin", ...dropZone((at) => edit("split", { at })) }, "Drop here for a bin of its own"),
    h("p", { class: "help" }, `Each level has its ${view.words.actual_name} and rows. Drag it to another bin, or use ↑ and ↓. Enter gives it a bin of its own.`),
  ];
}

function binTable(view, edit) {
  const ticked = () => [...table.querySelectorAll(":checked")].map((box) => +box.value);
  // The bars start from a WOE of 0, or from the mean of all rows.
  const centre = view.is_continuous ? view.bins.reduce((sum, bin) => sum + bin.share * (bin.actual ?? 0), 0) : 0;
  const widest = Math.max(...view.bins.map((bin) => Math.abs(bin.value - centre)), view.is_continuous ? 1e-12 : 0.01);
  const typed = (value) => fixed(value, view.is_continuous ? places(value) : 4);
  const size = Math.max(7, ...view.bins.map((bin) => typed(bin.value).length));
  const name = capitalised(view.words.value);
  const columns = {
    Rows: (bin) => bin.rows.toLocaleString(),
    Share: (bin) => percent(bin.share),
    ...(view.is_continuous
      ? { Zeros: (bin) => percent(bin.zero_share), Deviation: (bin) => amount(bin.deviation), "Mean of its rows": (bin) => amount(bin.actual) }
      : { Bads: (bin) => bin.bads.toLocaleString(), "Bad rate": (bin) => percent(bin.actual) }),
  };
  const row = (bin) => {
    const cut = bin.kind === "range" && view.cuts[bin.id - 1];
    const reach = (50 * Math.abs(bin.value - centre)) / widest;
    return h(
      "tr",
      {},
      h("td", {}, (isOrdered(bin) || bin.kind === "missing") && h("input", { type: "checkbox", value: bin.id, "data-key": `tick ${bin.id}`, "aria-label": `Select bin ${bin.id}` })),
      h("td", {}, h("i", { style: `background: ${colour(bin)}` }), String(bin.id)),
      h("td", { class: "label", title: bin.label }, bin.label, bin.with_missing && h("button", { "data-key": "part", onclick: () => edit("split", { at: null }) }, "Part missing")),
      view.cuts && h("td", {}, cut && h("input", { value: cut.value, size: 8, "data-key": `from ${bin.id}`, "aria-label": `Bin ${bin.id} starts at`, ...onNumber((to) => edit("move", { what: cut.value, to })) })),
      Object.values(columns).map((text) => h("td", {}, text(bin))),
      h("td", {}, h("input", { class: bin.fixed && "fixed", value: typed(bin.value), size, title: bin.fixed ? "Set by hand. Empty it to undo that." : `Type a ${view.words.value} to set it`, "data-key": `value ${bin.id}`, "aria-label": `${name} of bin ${bin.id}`, ...onNumber((value) => edit("value", { bin: bin.id, value })) })),
      h("td", { class: "bar" }, h("span", { style: `margin-left: ${bin.value < centre ? 50 - reach : 50}%; width: ${reach}%; background: ${colour(bin)}` })),
    );
  };
  const headings = ["", "Id", "Bin", view.cuts && "From", ...Object.keys(columns), name, ""].filter((text) => text != null);
  const table = h("table", {}, h("thead", {}, h("tr", {}, headings.map((text) => h("th", { class: text === "Bin" && "label" }, text)))), h("tbody", {}, view.bins.map(row)));
  return [h("div", { class: "wide" }, table), h("button", { "data-key": "merge", onclick: () => edit("merge", { bins: ticked() }) }, "Merge the ticked bins")];
}

function monthChart(view, width) {
  const { periods, values } = view.months;
  const known = values.flat().filter((value) => value != null);
  if (!known.length) return null;
  const [y, rules, left] = scale(Math.min(...known), Math.max(...known), 10, 160, width);
  const x = (i) => left + ((i + 0.5) * (width - left - MARGIN.right)) / periods.length;
  const every = Math.ceil((64 * periods.length) / (width - left));
  const title = `${capitalised(view.words.value)} by period`;
  const line = (bin) => {
    const steps = values[bin.id].map((value, i, all) => (value == null ? "" : `${all[i - 1] == null ? "M" : "L"}${x(i)},${y(value)}h0`));
    return h("path", { class: "trend", stroke: colour(bin), d: steps.join("") }, h("title", {}, bin.label));
  };
  const labels = periods.map((period, i) => i % every === 0 && x(i) + 26 < width && h("text", { x: x(i), y: 176, "text-anchor": "middle" }, period));
  return [
    h("h4", {}, title),
    h("svg", { viewBox: `0 0 ${width} 182`, role: "img", "aria-label": title }, rules, view.bins.map(line), labels),
    h("p", { class: "help" }, `A line for each bin, in its colour. Lines that keep their order mean that the bins keep ${view.words.ranks}.`),
  ];
}

function render({ model, el }) {
  const send = (action, given = {}) => model.send({ action, ...given });
  const note = h("input", { class: "note", "aria-label": "Note for the next change", placeholder: "Note for the next change" });
  const edit = (action, given) => { send(action, { note: note.value, ...given }); note.value = ""; };
  const path = h("input", { value: "binloom.yaml", size: 14, "aria-label": "Settings file" });
  const undo = h("button", { onclick: () => send("undo") }, "Undo");
  const [title, status, body] = [h("header"), h("p", { role: "status" }), h("div", { class: "body" })];
  const search = h("input", { type: "search", "aria-label": "Find a variable", placeholder: "Find a variable or flag", oninput: drawList, onkeydown: step });
  const list = h("ul", { role: "listbox", "aria-label": "Variables", tabindex: 0, onkeydown: step });
  const tools = h("div", { class: "tools" }, note, undo, h("button", { onclick: () => edit("reset") }, "Reset"), path, h("button", { onclick: () => send("save", { path: path.value }) }, "Save"));
  const main = h("section", {}, title, tools, status, body);
  // Keys stay here: a notebook would take the arrows and Delete for its own cells.
  const root = h("div", { class: "binloom-editor", "data-lm-suppress-shortcuts": true, onkeydown: keys }, h("nav", {}, search, list), main);

  function keys(event) {
    if ((event.ctrlKey || event.metaKey) && event.key === "z" && event.target.tagName !== "INPUT") send("undo");
    event.stopPropagation();
  }

  function matches() {
    const wanted = search.value.toLowerCase();
    return model.get("variables").filter((line) => [line.name, ...line.flags.map((flag) => FLAGS[flag])].some((text) => text.toLowerCase().includes(wanted)));
  }

  function step(event) {
    const names = matches().filter((line) => !line.flags.includes("dropped")).map((line) => line.name);
    const at = names.indexOf(model.get("view").name);
    const variable = names[{ ArrowDown: at + 1, ArrowUp: at - 1, Enter: Math.max(at, 0) }[event.key]];
    if (event.key.match(/^Arrow(Up|Down)$/)) event.preventDefault();
    if (variable != null) send("open", { variable });
  }

  function drawList() {
    const item = (line) =>
      h(
        "li",
        { role: "option", "aria-selected": String(line.name === model.get("view").name), "aria-disabled": String(line.flags.includes("dropped")), title: [line.name, line.reason].filter(Boolean).join(": "), onclick: () => line.flags.includes("dropped") || send("open", { variable: line.name }) },
        h("span", { class: "name" }, line.name.split(/(?<=_)/).map((part) => [part, h("wbr")]), line.flags.map((flag) => h("em", { class: flag }, FLAGS[flag]))),
        h("span", {}, power(model.get("view"), line.power, 3)),
      );
    list.replaceChildren(...matches().map(item));
    const open = list.querySelector('[aria-selected="true"]');
    if (open) list.scrollTop = Math.min(Math.max(list.scrollTop, open.offsetTop + open.offsetHeight - list.clientHeight), open.offsetTop);
  }

  let width = 0;
  function drawView() {
    const view = model.get("view");
    const focused = body.querySelector(":focus")?.dataset.key;
    width = Math.max(main.clientWidth || 700, 320);
    const change = view.power - view.power_before;
    const moved = Math.abs(change) >= 5e-5 ? ` → ${power(view, view.power, 4)} (${change > 0 ? "+" : ""}${power(view, change, 4)})` : "";
    title.replaceChildren(h("h3", {}, view.name), h("span", { class: "iv" }, `${capitalised(view.words.power_name)} ${power(view, view.power_before, 4)}${moved}`));
    status.textContent = view.status.text ?? "";
    status.className = view.status.error ? "error" : "";
    undo.disabled = !view.can_undo;
    const past = (item) => h("li", {}, item.what, h("input", { value: item.note, placeholder: "Note", "data-key": `note ${item.edit}`, "aria-label": `Note on: ${item.what}`, onchange: ({ target }) => send("note", { edit: item.edit, text: target.value }) }));
    const parts = [
      view.outliers && h("p", { class: "flag" }, `${view.outliers}. The charts, and the variance explained, are of the capped target.`),
      view.cuts ? cutChart(view, width, edit) : groupBoard(view, edit, send),
      view.reason && h("p", { class: "flag" }, view.reason),
      binTable(view, edit),
      view.months && monthChart(view, width),
      view.history.length > 0 && [h("h4", {}, "Changes"), h("ol", {}, view.history.map(past))],
    ];
    body.replaceChildren(...parts.flat(Infinity).filter(Boolean));
    if (focused) ([...body.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focused) ?? body.querySelector("[data-key]")).focus({ preventScroll: true });
    drawList();
  }

  el.append(root);
  drawView();
  model.on("change:view", drawView);
  model.on("change:variables", drawList);
  const watcher = new ResizeObserver(() => Math.abs(Math.max(main.clientWidth, 320) - width) > 20 && requestAnimationFrame(drawView));
  watcher.observe(main);
  return () => watcher.disconnect();
}

export default { render };
