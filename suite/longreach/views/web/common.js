// What the page's other scripts share. They are joined into one module, in the order of html.py.
// Text reaches the page only through `append` and `textContent`, so it is never read as markup.

const { specs, themes, colours, statuses } = JSON.parse(document.getElementById("constants").textContent);
const HEADLINE = ""; // in place of a task's name: the mean of the headline tasks
const ALL = ""; // in place of a length or a depth

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A labelled menu of [value, label] pairs. One that offers no choice is hidden. */
function menu(label, options, value, onChange) {
  const select = element("select", {}, ...options.map(([, text]) => element("option", {}, text)));
  select.ariaLabel = label;
  select.selectedIndex = options.findIndex(([option]) => option === value);
  select.onchange = () => onChange(options[select.selectedIndex][0]);
  return element("label", { hidden: options.length < 2 }, label, select);
}

/** Replaces the menus in a box, and leaves the keyboard's focus on the one that had it. */
function setMenus(box, ...menus) {
  const focused = [...box.children].findIndex((old) => old.contains(document.activeElement));
  box.replaceChildren(...menus);
  (menus[focused]?.querySelector("select") ?? menus[focused])?.focus();
}

/** One decimal, as Python writes it: an exact tie goes to the even digit. */
function number(value) {
  if (value === null) return "-";
  const tie = Math.abs(value) % 1 === 0.25;
  return (tie ? Math.trunc(value * 10) / 10 : value).toFixed(1).replace(/^-0\.0$/, "0.0");
}

const span = ({ low, high }) => (low === null ? "" : `[${number(low)}, ${number(high)}]`);
const percent = (depth) => `${Number((100 * depth).toFixed(1))}%`;
const signed = (value) => (Number(number(value)) > 0 ? "+" : "") + number(value);
const count = (value) => value.toLocaleString("en");
const sum = (values) => values.reduce((total, value) => total + value, 0);
const ascending = (values) => [...new Set(values)].sort((a, b) => a - b);
const NO_SCORE = { score: null, low: null, high: null };

/** How many of some samples, counted by status, are of a kind: "scored", "missing" or "over". */
const among = (counts, kind) => sum(statuses[kind].map((status) => counts[status] ?? 0));
const untried = ({ counts }) => Object.keys(counts).every((status) => status === "skipped");
const overWindow = (row, point) =>
  among(point.counts, "over") > 0 ||
  (untried(point) && row.result.lengths.some((at) => at.length === point.length && at.verdict === "over_window"));
/** Of many lengths over the window, only the first needs a column. */
function farOverWindow(row, point) {
  const over = row.result.lengths.filter(({ verdict }) => verdict === "over_window");
  return over.length > 3 && point.length > over[0].length && overWindow(row, point);
}

function countStatuses(found) {
  const counts = {};
  for (const status of found) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

/** "30 samples", or "12 of 30 samples scored (18 pending)". */
function countText(counts) {
  const [scored, total] = [among(counts, "scored"), sum(Object.values(counts))];
  const all = `${count(total)} sample${total === 1 ? "" : "s"}`;
  const others = Object.entries(counts)
    .filter(([status]) => !statuses.scored.includes(status))
    .map(([status, n]) => `${count(n)} ${status.replaceAll("_", " ")}`);
  return scored === total ? all : `${count(scored)} of ${all} scored (${others.join(", ")})`;
}

/** Fills a table. The first cell of each line names it, and a table without lines is hidden. */
function fillTable(table, header, lines) {
  const heading = (label, place) => element("th", { scope: "col", className: place ? "" : "name" }, label);
  const line = ([name, ...cells]) =>
    element("tr", {}, element("th", { scope: "row", className: "name" }, ...[name].flat()), ...cells);
  table.replaceChildren(
    element("thead", {}, element("tr", {}, ...header.map(heading))),
    element("tbody", {}, ...lines.map(line)),
  );
  table.parentElement.hidden = !lines.length;
}

const small = (text) => element("small", {}, text);
const listItems = (texts) => texts.map((text) => element("li", {}, text));
const rangeText = (board, { short, long }) => [...new Set([short, long])].map((length) => board.labels[length]).join(" to ");

/** A row's result for one task, or for the headline. Both have `lengths`. */
function resultFor(row, task) {
  return task === HEADLINE ? row.result : row.result.tasks.find((found) => found.task === task);
}

function tasksOf(board, task) {
  return task === HEADLINE ? board.rows[0].result.tasks.filter((t) => !t.control).map((t) => t.task) : [task];
}

const modelOptions = (rows) => rows.map((row) => [row, row.name, row.name]);
const depthOptions = (depths) => [[ALL, "All"], ...depths.map((depth) => [depth, percent(depth), depth])];
const lengthOptions = (board, lengths) => [[ALL, "All"], ...lengths.map((n) => [n, board.labels[n], board.labels[n]])];

function taskOptions(board) {
  const { lengths, tasks } = board.rows[0].result;
  const named = tasks.map(({ task, role }) => [task, role === "headline" ? task : `${task} (${role})`]);
  const only = tasks.length === 1 ? tasks[0].task : "Headline tasks";
  if (!lengths.length) return named;
  return tasks.length === 1 ? [[HEADLINE, only]] : [[HEADLINE, only], ...named];
}

const chunks = new Map();
const awaited = new Map();
window.chunkLoaded = (key, packed) => awaited.get(key)(packed);

/** A browser lets a page in a file load the scripts beside it, but not fetch anything. */
function packedChunk(key) {
  return (
    document.getElementById(`chunk-${key}`)?.textContent ??
    new Promise((resolve, reject) => {
      awaited.set(key, resolve);
      const src = `data/${key}.js`;
      const onerror = () => {
        chunks.delete(key);
        reject(new Error(`${src} could not be loaded. Keep the folder data beside this page.`));
      };
      document.head.append(element("script", { src, onerror }));
    })
  );
}

async function unpack(packed) {
  const text = atob(await packed);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function loadChunk(key) {
  if (!chunks.has(key)) chunks.set(key, unpack(packedChunk(key)));
  return chunks.get(key);
}
