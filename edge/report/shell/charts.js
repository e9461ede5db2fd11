// Has Bokeh draw each `.chart` that plots/chart.py describes, and adds reading, zooming and
// choosing a stroke. Text goes in through textContent only.
"use strict";

const feedmonCharts = (() => {
  const MUTED = "#5b6673";
  // A shorter drag is a tap. A line is read, and a stroke opened, this near to the pointer.
  const DRAG_PX = 10, NEAR_PX = 28;
  // A line with fewer points than this gets a dot on each.
  const DOTTED = 80;
  const drawn = new Map();

  const dates = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  const day = { day: "numeric", month: "short" }, minute = { hour: "2-digit", minute: "2-digit" };
  const FULL = dates({ ...day, year: "numeric", ...minute });
  // Each for ticks at least so many seconds apart.
  const TICK_FORMS = [
    [27 * 86400, dates({ month: "short", year: "numeric" })],
    [86400, dates(day)],
    [60, dates(minute)],
    [0, dates({ ...minute, second: "2-digit" })],
  ];

  async function unpack(packed) {
    const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).json();
  }

  function fileAt(scale, stroke, short = false) {
    return scale.files.findLast(([first]) => first <= stroke)?.[short ? 2 : 1] ?? "";
  }

  function tickLabels(scale, ticks) {
    if (scale.kind === "stroke") {
      return ticks.map((tick) => (tick % 1 ? "" : scale.files.length > 1 ? fileAt(scale, tick, true) : `${tick}`));
    }
    const apart = (ticks[1] - ticks[0]) / 1000 || 0;
    const form = TICK_FORMS.find(([least]) => apart >= least)[1];
    return ticks.map((tick) => (apart < 86400 && tick % 86400000 === 0 ? TICK_FORMS[1][1] : form).format(tick));
  }

  function place(scale, x) {
    if (scale.kind === "time") return FULL.format(x);
    if (scale.kind === "stroke") return `stroke ${Math.round(x)}, ${fileAt(scale, Math.round(x))}`;
    return `${Number(x.toPrecision(4))} ${scale.unit}`;
  }

  function gradient(colours) {
    const channels = colours.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
    return Array.from({ length: 64 }, (_, step) => {
      const at = (step / 64) * (colours.length - 1), [low, high] = channels.slice(Math.floor(at));
      return `rgb(${low.map((value, n) => Math.round(value + (at % 1) * (high[n] - value)))})`;
    });
  }

  function addLayer(plot, { glyph, values, unit }) {
    const numbers = (column) => column.map((value) => value ?? NaN);
    if (glyph === "image") {
      const { cells, shape, palette, low, high, ...edges } = values;
      const { Float32NDArray } = Bokeh.require("core/util/ndarray");
      const color_mapper = new Bokeh.LinearColorMapper({ palette: gradient(palette), low, high, nan_color: "#dde2e8" });
      plot.image({ image: [new Float32NDArray(numbers(cells), shape)], color_mapper, ...edges });
      return;
    }
    const given = Object.fromEntries(
      Object.entries(values).map(([name, value]) => [name, Array.isArray(value) ? numbers(value) : value]),
    );
    if (glyph === "line") given.line_join = "round";
    plot[glyph]({ ...given }); // Bokeh changes the object that it is given.
    if (glyph === "line" && unit !== null) {
      // A point between two gaps would not show at all.
      const alone = (n) => ![given.y[n - 1], given.y[n + 1]].some(Number.isFinite);
      const dotted = given.y.map((y, n) => (given.y.length < DOTTED || alone(n) ? y : NaN));
      plot.scatter({ x: given.x, y: dotted, color: given.color, size: 1.5 + 1.3 * given.line_width });
    }
  }

  function figure(chart, width) {
    const plot = Bokeh.Plotting.figure({
      height: chart.height, sizing_mode: "stretch_width", tools: [], toolbar_location: null,
      x_range: [...chart.x.range], y_range: [...chart.y_range],
      x_axis_type: chart.x.kind === "time" ? "datetime" : "linear",
      min_border_left: 40, min_border_right: 24, min_border_top: 8, outline_line_color: null,
      background_fill_color: null, border_fill_color: null,
    });
    const [x] = plot.xaxes, [y] = plot.yaxes;
    for (const axis of [x, y]) {
      axis.setv({
        axis_line_color: null, major_tick_line_color: null, minor_tick_line_color: null,
        major_tick_out: 2, major_label_text_color: MUTED, major_label_text_font_size: "11px",
        major_label_text_font: getComputedStyle(document.body).fontFamily,
      });
    }
    x.setv({ axis_line_color: "#c9d0d9", major_tick_line_color: "#c9d0d9", major_tick_in: 0, major_tick_out: 4 });
    x.ticker.desired_num_ticks = Math.max(4, Math.floor(width / (chart.x.kind === "number" ? 80 : 110)));
    y.ticker.desired_num_ticks = Math.max(3, Math.floor(chart.height / 50));
    plot.xgrids[0].visible = false;
    plot.ygrids[0].setv({ grid_line_color: "#eceff3", visible: !chart.y_ticks });
    // Bokeh's own way to word ticks compiles a string, which the page's policy forbids.
    const worded = (doFormat) => Object.assign(new Bokeh.BasicTickFormatter(), { doFormat });
    if (chart.x.kind !== "number") x.formatter = worded((ticks) => tickLabels(chart.x, ticks));
    if (chart.y_ticks) {
      const labels = new Map(chart.y_ticks);
      y.ticker = new Bokeh.FixedTicker({ ticks: [...labels.keys()] });
      y.formatter = worded((ticks) => ticks.map((tick) => labels.get(tick)));
    }
    chart.layers.forEach((layer) => addLayer(plot, layer));
    return plot;
  }

  // The index of the column's value that is nearest to x, if that is within reach.
  function nearest(column, x, reach) {
    let best = -1;
    column.forEach((value, index) => {
      if (value !== null && Math.abs(value - x) <= reach) [best, reach] = [index, Math.abs(value - x)];
    });
    return best;
  }

  function reading({ glyph, values, unit }, x, y, reach) {
    if (glyph === "quad") return { here: values.left.some((left, n) => left <= x && x <= values.right[n]) };
    if (glyph === "image") {
      const [rows, columns] = values.shape;
      const row = Math.floor(((y - values.y) / values.dh) * rows), column = Math.floor(((x - values.x) / values.dw) * columns);
      const inside = row >= 0 && row < rows && column >= 0 && column < columns;
      return { value: inside ? values.cells[row * columns + column] : null };
    }
    const index = nearest(values.x, x, unit === null ? reach / 4 : reach);
    if (unit === null) return { here: glyph === "scatter" && index >= 0 };
    return { value: (values.y ?? values.y2)[index], x: values.x[index] };
  }

  function linked(it) {
    const home = it.element.closest(".stroke, figure");
    return [...drawn.values()].filter((other) => home.contains(other.element) && other.chart.group === it.chart.group);
  }

  function read(it, x, y) {
    const { x_scale } = it.view.frame;
    const reach = Math.abs(x_scale.invert(NEAR_PX) - x_scale.invert(0));
    let at;
    for (const key of it.element.querySelectorAll(".keys li")) {
      const layer = it.chart.layers[key.dataset.layer];
      const found = x === null ? {} : reading(layer, x, y, reach);
      key.classList.toggle("here", Boolean(found.here));
      const output = key.querySelector("output");
      if (output) output.textContent = found.value == null ? "" : `${found.value} ${layer.unit}`;
      at ??= found.x;
    }
    const height = it.chart.y_unit && y !== null ? `, ${y.toFixed(0)} ${it.chart.y_unit}` : "";
    it.element.querySelector(".at").textContent = y === null ? "" : place(it.chart.x, at ?? x) + height;
    it.pointer.hidden = x === null;
    Object.assign(it.pointer.style, { left: `${x_scale.compute(at ?? x ?? 0)}px`, width: 0 });
  }

  function zoom(it, [start, end]) {
    const [first, last] = it.chart.x.range;
    const span = Math.min(Math.max(end - start, (last - first) / 5000), last - first);
    start = Math.min(Math.max(start, first), last - span);
    for (const each of linked(it)) {
      each.plot.x_range.setv({ start, end: start + span });
      each.element.classList.toggle("zoomed", span < 0.999 * (last - first));
      read(each, null, null);
    }
  }

  function follow(it, touch) {
    let from = null;
    const invert = (px) => it.view.frame.x_scale.invert(px);
    const readAll = (event) => {
      const y = it.view.frame.y_scale.invert(event.offsetY);
      linked(it).forEach((each) => read(each, invert(event.offsetX), each === it ? y : null));
    };
    const clear = () => linked(it).forEach((each) => read(each, null, null));
    touch.onpointerdown = (event) => {
      from = event.offsetX;
      touch.setPointerCapture(event.pointerId);
      readAll(event);
    };
    touch.onpointermove = (event) => {
      readAll(event);
      const wide = Math.abs(event.offsetX - from);
      if (from !== null && wide > DRAG_PX) {
        Object.assign(it.pointer.style, { left: `${Math.min(from, event.offsetX)}px`, width: `${wide}px` });
      }
    };
    touch.onpointerup = ({ offsetX }) => {
      if (from !== null && Math.abs(offsetX - from) > DRAG_PX) zoom(it, [from, offsetX].map(invert).sort((a, b) => a - b));
      else if (it.chart.y_ticks?.length === 0) openNear(it, invert(offsetX), invert(DRAG_PX) - invert(0));
      from = null;
    };
    touch.onpointercancel = () => { from = null; clear(); };
    // A finger's reading stays, since the finger hid it.
    touch.onpointerleave = (event) => event.pointerType === "mouse" && clear();
    touch.ondblclick = () => zoom(it, it.chart.x.range);
  }

  async function draw(element) {
    const chart = await unpack(element.dataset.chart), holder = element.querySelector(".plot");
    const plot = figure(chart, holder.clientWidth);
    const view = await Bokeh.Plotting.show(plot, holder);
    const div = (className) => Object.assign(document.createElement("div"), { className });
    const [touch, pointer, at] = ["touch", "pointer", "at"].map(div);
    pointer.hidden = true;
    holder.append(touch);
    touch.append(pointer, at);
    const sizing = new ResizeObserver(() => holder.clientWidth && holder.style.setProperty("--width", holder.clientWidth));
    sizing.observe(holder);
    const it = { element, chart, plot, view, pointer, sizing };
    drawn.set(element, it);
    follow(it, touch);
    element.classList.add("drawn");
  }

  function release(it) {
    it.sizing.disconnect();
    it.plot.document.clear();
    Bokeh.documents.splice(0, Infinity, ...Bokeh.documents.filter((each) => each.roots().length));
    it.element.querySelector(".plot").replaceChildren();
    it.element.classList.remove("drawn", "zoomed");
    drawn.delete(it.element);
  }

  // Draws the charts that are on show and frees the others, one call after another.
  let work = Promise.resolve();
  function refresh() {
    const shown = (element) => element.isConnected && !element.closest("[hidden]");
    work = work.then(async () => {
      [...drawn.values()].filter((it) => !shown(it.element)).forEach(release);
      for (const element of document.querySelectorAll(".chart")) {
        if (shown(element) && !drawn.has(element)) await draw(element).catch(console.error);
      }
    });
    return work;
  }

  function open(figure, index) {
    const select = figure.querySelector("select");
    const before = drawn.get(figure.querySelector(".stroke:not([hidden]) .zooming .zoomed"));
    const range = before && [before.plot.x_range.start, before.plot.x_range.end];
    select.selectedIndex = Math.min(Math.max(index, 0), select.length - 1);
    figure.querySelectorAll(".stroke").forEach((stroke, n) => { stroke.hidden = n !== select.selectedIndex; });
    figure.classList.toggle("chosen", !select.selectedOptions[0].defaultSelected);
    // The same rates stay in view, so that strokes can be compared there.
    refresh().then(() => {
      const after = drawn.get(figure.querySelector(".stroke:not([hidden]) .zooming .chart"));
      if (range && after) zoom(after, range);
    });
  }

  function openNear(it, x, reach) {
    const figure = it.element.closest(".axis").querySelector(".strokes");
    const index = figure ? nearest([...figure.querySelectorAll("option")].map((option) => Number(option.value)), x, reach) : -1;
    if (index < 0) return;
    open(figure, index);
    figure.scrollIntoView({ behavior: "smooth" });
  }

  document.addEventListener("change", ({ target }) => {
    if (target.matches(".strokes select")) open(target.closest(".strokes"), target.selectedIndex);
  });
  document.addEventListener("click", ({ target }) => {
    const { step, zoom: how } = target.dataset;
    if (step) {
      const figure = target.closest(".strokes");
      open(figure, figure.querySelector("select").selectedIndex + Number(step));
    }
    const it = how && drawn.get(target.closest(".zooming").querySelector(".chart"));
    if (!it) return;
    const { start, end } = it.plot.x_range, span = end - start;
    // Over time the present stays in view; elsewhere, the middle.
    const kept = it.chart.x.kind === "number" ? start + span / 2 : end;
    const scaled = (factor) => [start, end].map((edge) => kept + factor * (edge - kept));
    zoom(it, { in: scaled(0.5), out: scaled(2), all: it.chart.x.range, ...it.chart.zooms }[how]);
  });

  refresh();
  return { refresh };
})();
