// The tab on one model: its facts, its heat map and its table of tasks.

const TASK_COLUMNS = {
  Drop: (task) => task.drop,
  "Over baseline": (task) => task.gain,
  Micro: (task) => task.variants?.micro,
  Macro: (task) => task.variants?.macro,
};

const whole = (value) => count(Math.round(value));
const USAGE = [
  ["Samples", "samples", count],
  ["Prompt in its own tokens, median", "prompt_tokens", whole],
  ["Own tokens for each of the release's", "token_ratio", (ratio) => ratio.toFixed(2)],
  ["Cached", "cached_share", percent],
  ["Reply in tokens, median", "completion_tokens", whole],
  ["Seconds, median", "seconds", (seconds) => seconds.toFixed(2)],
  ["Seconds, 95th percentile", "seconds_p95", (seconds) => seconds.toFixed(2)],
  ["Cost", "cost", (dollars) => (dollars > 0 && dollars < 0.005 ? "<$0.01" : `$${dollars.toFixed(2)}`)],
];

function figureWithSpan(board, found) {
  const range = found.long ? [small(rangeText(board, found))] : [];
  return [number(found.score ?? found.value ?? null), small(span(found)), ...range];
}

function taskCell(board, row, task, length) {
  const point = task.lengths.find((found) => found.length === length);
  if (!point) return element("td");
  const over = overWindow(row, point);
  const content = over ? ["over"] : figureWithSpan(board, point);
  if (!over && point.score !== null && among(point.counts, "missing")) content[0] += "?";
  const onclick = () => openSamples(board, row, { task: task.task, length });
  return element("td", { className: over ? "score over_window" : "score" }, element("button", { onclick }, ...content));
}

function showTasks(board, row, table) {
  const { tasks } = row.result;
  const points = tasks.flatMap((task) => task.lengths).filter((point) => !untried(point) && !farOverWindow(row, point));
  const lengths = ascending(points.map(({ length }) => length));
  const columns = Object.entries(TASK_COLUMNS).filter(([, find]) => tasks.some(find));
  const lines = tasks.map((task) => {
    const name = [element("span", { title: board.tasks[task.task] }, task.task)];
    const role = task.baseline ? `${task.role} for ${task.baseline}` : task.role;
    if (task.control) name.push(" ", element("em", { className: "mark" }, role));
    const figures = columns.map(([, find]) => element("td", {}, ...(find(task) ? figureWithSpan(board, find(task)) : [])));
    return [name, ...lengths.map((length) => taskCell(board, row, task, length)), ...figures];
  });
  fillTable(table, ["Task", ...lengths.map((length) => board.labels[length]), ...columns.map(([label]) => label)], lines);
}

function showUsage(board, row, table) {
  const points = row.result.lengths.filter(({ usage }) => usage);
  const lines = USAGE.filter(([, field]) => points.some(({ usage }) => usage[field] !== null)).map(([label, field, text]) => [
    label,
    ...points.map(({ usage }) => element("td", {}, usage[field] === null ? "unknown" : text(usage[field]))),
  ]);
  fillTable(table, ["Length", ...points.map(({ length }) => board.labels[length])], lines);
  table.closest(".usage").hidden = !lines.length;
}

async function showModel(view, board, panel) {
  const row = view.pick("detail", modelOptions(board.rows), { pin: true });
  setMenus(panel.querySelector(".pick"), fieldMenu("Model", "detail", modelOptions(board.rows), row));
  const facts = Object.entries({ ...(board.rows.length > 1 ? {} : { Model: row.name }), ...row.facts });
  panel.querySelector(".facts").replaceChildren(
    ...facts.map(([name, fact]) => element("div", {}, element("dt", {}, name), element("dd", {}, fact))),
  );
  panel.querySelector(".notes").replaceChildren(...listItems(row.result.notes));
  showTasks(board, row, panel.querySelector(".tasks"));
  showUsage(board, row, panel.querySelector(".usage-table"));
  const [task, taskMenu] = view.choice("Task", "task", taskOptions(board));
  await draw(board, figureIn(panel, "heat_map"), await heatMap(board, row, task), taskMenu);
}
