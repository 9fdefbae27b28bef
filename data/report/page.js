// Builds the page from the report. Text from files enters the page only through element(), as text.
"use strict";
const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const extras = JSON.parse(byId("extras").textContent);
const CARDS_A_PAGE = 60;
const KINDS = ["failed", "different", "warned", "ok", "skipped"];

// Control characters, and those that reverse the text after them, are spelled out.
const printable = (text) =>
  String(text).replace(/[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0).toString(16).padStart(2, "0");
    return (code.length > 2 ? "\\u" : "\\x") + code;
  });

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) made.append(child instanceof Node ? child : printable(child));
  return made;
}

function number(value, digits = 4) {
  if (value === null || value === undefined) return "–";
  if (Math.abs(value) >= 1e308) return value > 0 ? "∞" : "−∞";
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

const duration = (ms) => (ms >= 1e4 ? `${number(ms / 1e3, 3)} s` : `${number(ms, 3)} ms`);

function kindOf(file) {
  if (file.status !== "ok") return file.status;
  if (file.comparison && !file.comparison.within) return "different";
  return file.warnings.length ? "warned" : "ok";
}

const files = report.files
  .map((file, i) => ({ ...file, kind: kindOf(file), thumbnails: extras.thumbnails[i] }))
  .sort((p, q) => KINDS.indexOf(p.kind) - KINDS.indexOf(q.kind));

function outcome(file) {
  if (!file.error) return file.comparison?.verdict ?? file.warnings[0] ?? file.status;
  const named = `${file.input}: `;
  return file.error.startsWith(named) ? file.error.slice(named.length) : file.error;
}

// ---- One file ----

function picture(jpeg, description) {
  return Object.assign(element("img"), { src: `data:image/jpeg;base64,${jpeg}`, alt: description });
}

// Shows `left` over `right`, with a slider between them if there are two.
function view(caption, right, left) {
  const base = picture(right, caption);
  const stack = element("div", "stack", base);
  const figure = element("figure", "", stack);
  const slider = Object.assign(element("input"), { type: "range", max: 1000, value: 500 });
  base.onload = () => {
    const width = Math.min(3 * base.naturalWidth + 200, 560 * base.naturalWidth / base.naturalHeight);
    stack.style.width = slider.style.width = `${Math.max(width, 40)}px`;
  };
  if (left) {
    const cover = stack.appendChild(picture(left, "A"));
    const divider = stack.appendChild(element("div", "divider"));
    slider.ariaLabel = "Position of the edge between A and B";
    slider.oninput = () => {
      cover.style.clipPath = `inset(0 ${100 - slider.value / 10}% 0 0)`;
      divider.style.left = `${slider.value / 10}%`;
    };
    slider.oninput();
    figure.append(slider);
  }
  figure.append(element("figcaption", "faint", caption));
  return figure;
}

function views({ picture: plain, a, b, difference }) {
  const shown = element("div", "views");
  if (plain) shown.append(view("The result, reduced", plain));
  if (b) shown.append(a ? view("A on the left, B on the right", b, a) : view("A and B", b));
  if (difference)
    shown.append(view("Difference: black none, blue small, yellow the largest, white NaN", difference));
  return shown;
}

function table(heads, rows) {
  const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return element("table", "", line("th", heads), ...rows.map((cells) => line("td", cells)));
}

const FIGURES = {
  max_abs: "maximum difference", mean_abs: "mean difference", peak: "full scale or peak",
  differing_pixels: "differing pixels", pixels: "pixels", psnr_db: "PSNR, dB",
  error_db: "error, dB", ssim: "SSIM", ciede2000_mean: "CIEDE2000, mean",
  ciede2000_max: "CIEDE2000, maximum", coherence: "coherence",
  phase_rms_deg: "phase error, degrees rms", phase_offset_deg: "phase offset, degrees",
};

function figuresTable(figures) {
  const rows = Object.keys(FIGURES).filter((key) => key in figures)
    .map((key) => [FIGURES[key], number(figures[key], 6)]);
  const worst = figures.worst;
  if (worst) rows.push(["worst pixel", `x ${worst.x}, y ${worst.y}${worst.z ? `, z ${worst.z}` : ""}`]);
  return table(["figure", "value"], rows);
}

function verifyTable(verify) {
  return table(
    ["verified stage", "device", "ms", "baseline ms", "speed-up over baseline", "best CPU ms",
      "difference", "tolerance", ""],
    verify.stages.map((stage) => [
      stage.name, stage.device,
      ...["ms", "baseline_ms", "speedup", "best_cpu_ms", "difference", "tolerance"]
        .map((key) => number(stage[key], 3)),
      stage.within ? "ok" : "beyond",
    ]));
}

function showFile(file, place) {
  const other = file.comparison ? file.comparison.a && file.comparison.b : file.output;
  const tables = element("div", "tables");
  if (file.comparison?.pixels) tables.append(figuresTable(file.comparison));
  if (file.verify) tables.append(verifyTable(file.verify));
  if (file.stages.length && files.length > 1)
    tables.append(table(["stage", "device", "time"],
      file.stages.map((stage) => [stage.name, stage.device, duration(stage.ms)])));
  place.replaceChildren(
    element("h2", "", file.input, other ? ` ${file.comparison ? "against" : "→"} ${other}` : ""),
    element("p", `name ${file.kind}`, file.error || file.comparison ? outcome(file) : file.status),
    ...file.warnings.map((warning) => element("p", "name warned", warning)),
    views(file.thumbnails), tables);
}

function openFile(file) {
  showFile(file, byId("chosen-file"));
  byId("dialog").showModal();
}

// ---- The whole run ----

function showSummary() {
  document.title = byId("title").textContent = `imform ${extras.job}`;
  const parts = [];
  for (const kind of KINDS) {
    const count = files.filter((file) => file.kind === kind).length;
    const label = `${count} ${kind === "warned" ? "with warnings" : kind}`;
    if (!count) continue;
    parts.push(element("b", kind, label), " · ");
    byId("kind").append(Object.assign(element("option", "", label), { value: kind }));
  }
  byId("summary").append(...parts, `${duration(report.wall_ms)} in all · version ${extras.version}`);
  byId("notes").append(...report.notes.map((note) => element("p", "name", note)));
}

function showProblems() {
  const problems = files.flatMap((file) => [
    ...(["failed", "different"].includes(file.kind) ? [[file, file.kind, outcome(file)]] : []),
    ...file.warnings.map((warning) => [file, "warned", warning]),
  ]);
  const list = byId("problem-list"), more = byId("more-problems");
  const extend = (count) => {
    for (const [file, kind, text] of problems.splice(0, count)) {
      const link = Object.assign(element("button", "link", file.input), { onclick: () => openFile(file) });
      list.append(element("li", kind, link, `: ${text}`));
    }
    more.hidden = !problems.length;
    more.textContent = `Show more (${problems.length} left)`;
  };
  byId("problems").hidden = !problems.length;
  more.onclick = () => extend(200);
  extend(12);
}

// One entry for each stage and device, in the order in which they began.
function stageRows() {
  const rows = new Map();
  const spans = files.flatMap((file) => file.stages.map((stage) => ({ ...stage, file })));
  for (const span of spans.sort((p, q) => p.start_ms - q.start_ms)) {
    const label = `${span.name} (${span.device})`;
    if (!rows.has(label)) rows.set(label, { label, device: span.device, ms: 0, spans: [] });
    rows.get(label).ms += span.ms;
    rows.get(label).spans.push(span);
  }
  return [...rows.values()];
}

function showBars(rows) {
  const longest = Math.max(...rows.map((row) => row.ms));
  for (const row of rows) {
    const bar = element("div", `bar ${row.device}`);
    bar.style.width = `${(100 * row.ms) / longest}%`;
    byId("bars").append(element("div", "name", row.label), bar, element("div", "time", duration(row.ms)));
  }
}

// Gives each span the first lane that is free at its start, and returns the number of lanes.
function assignLanes(spans) {
  const ends = [];
  for (const span of spans) {
    span.lane = ends.findIndex((end) => end <= span.start_ms);
    if (span.lane < 0) span.lane = ends.length;
    ends[span.lane] = span.end_ms;
  }
  return ends.length;
}

function drawSpans(row) {
  const lanes = assignLanes(row.spans);
  const laneHeight = Math.max(2, Math.min(14, Math.floor(84 / lanes)));
  const canvas = Object.assign(element("canvas"), { width: 2000, height: lanes * laneHeight });
  canvas.style.height = `${canvas.height}px`;
  const pen = canvas.getContext("2d"), scale = canvas.width / report.wall_ms;
  pen.fillStyle = getComputedStyle(document.body).getPropertyValue(`--${row.device}`);
  for (const span of row.spans) {
    const length = span.end_ms - span.start_ms, width = length * scale;
    pen.globalAlpha = 0.3 + 0.7 * Math.min(1, span.ms / length || 1);
    pen.fillRect(span.start_ms * scale, span.lane * laneHeight,
      width > 8 ? width - 2 : Math.max(width, 1), laneHeight - 1);
  }
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const ms = (offsetX / canvas.clientWidth) * report.wall_ms;
    const span = row.spans.find((it) =>
      it.lane === Math.floor(offsetY / laneHeight) && it.start_ms <= ms && ms <= it.end_ms);
    canvas.title = span ? printable(`${span.file.input}: ${duration(span.ms)}`) : "";
  };
  return canvas;
}

function showTimeline(rows) {
  for (const row of rows)
    byId("timeline").append(element("div", "name", row.label), drawSpans(row), element("div"));
  const ticks = [0, 1, 2, 3, 4].map((i) => element("span", "", duration((report.wall_ms * i) / 4)));
  byId("timeline").append(element("div"), element("div", "axis faint", ...ticks));
}

function card(file) {
  const jpeg = file.thumbnails.picture ?? file.thumbnails.a ?? file.thumbnails.b;
  const made = element("button", "card", ...(jpeg ? [picture(jpeg, "")] : []),
    element("div", "name", file.input.split("/").slice(-2).join("/")),
    element("div", file.kind === "ok" ? "faint" : file.kind, outcome(file)));
  return Object.assign(made, { title: printable(file.input), onclick: () => openFile(file) });
}

// Only one page of cards exists at a time, so thousands of files cost nothing.
function showCards(first) {
  const name = byId("search").value.toLowerCase(), kind = byId("kind").value;
  const chosen = files.filter((file) =>
    (!kind || file.kind === kind) && printable(file.input).toLowerCase().includes(name));
  const end = Math.min(first + CARDS_A_PAGE, chosen.length);
  byId("cards").replaceChildren(...chosen.slice(first, end).map(card));
  byId("range").textContent = end ? `${first + 1} to ${end} of ${chosen.length}` : "none";
  Object.assign(byId("previous"), { disabled: first === 0, onclick: () => showCards(first - CARDS_A_PAGE) });
  Object.assign(byId("next"), { disabled: end === chosen.length, onclick: () => showCards(end) });
}

showSummary();
showProblems();
const rows = stageRows();
byId("times").hidden = !rows.length;
showBars(rows);
showTimeline(rows);
byId("files").hidden = files.length === 1;
byId("search").oninput = byId("kind").oninput = () => showCards(0);
if (files.length === 1) showFile(files[0], byId("only-file"));
else showCards(0);
