// What each chart shows. A function here returns a filling: the `values` for a specification of
// charts.py, the `rows` that they are of, and a `height`, `remark`, `menus` and `lengths`.

const NO_DEPTHS = "These tasks do not put their evidence at several depths.";
const NO_MODEL = "Tick a model in the table.";
const LOSSES = { position: "Position", length: "Length", semantic: "Semantic" };

function seriesOf(board, row) {
  const slot = board.slots.indexOf(row);
  return { row: board.rows.indexOf(row), name: row.name, slot: slot < 0 ? null : slot };
}

const tip = (row, place, found) => `${row.name}\n${place}: ${number(found.score ?? found.value ?? null)} ${span(found)}`;
const scoreOnly = ({ score, low, high }) => ({ score, low, high });
const sentences = (...parts) => parts.filter(Boolean).join(" ");

/** A model's curve. It runs through the lengths that an adaptive run did not try. */
function curveOf(board, row, task, metric) {
  const { lengths } = resultFor(row, task);
  const fitting = lengths[lengths.findIndex((point) => overWindow(row, point)) - 1];
  const points = lengths.filter((point) => !untried(point));
  const shown = points.map((point) => (overWindow(row, point) ? NO_SCORE : metric ? point.strict : point));
  const judged = task === HEADLINE && !metric;
  return points.map((point, place) => {
    const scored = shown[place].score !== null;
    const window = scored && point === fitting;
    return {
      ...seriesOf(board, row),
      ...scoreOnly(shown[place]),
      task,
      length: point.length,
      alone: [place - 1, place + 1].every((next) => (shown[next]?.score ?? null) === null),
      threshold: judged && !place && !row.result.effective.reason ? row.result.threshold : null,
      fixed: row.result.rule === "fixed",
      effective: judged && point.length === row.result.effective.length,
      window,
      remark: (window ? "window" : "") + (scored && among(point.counts, "missing") ? "?" : ""),
      tip: `${tip(row, board.labels[point.length], shown[place])}\n${countText(point.counts)}`,
    };
  });
}

function curves(view, board, rows, task) {
  const [metric, metricMenu] = view.choice("Metric", "metric", [["", "Published"], ["strict", "Strict"]]);
  const values = board.rows.flatMap((row) => curveOf(board, row, task, metric));
  const chosen = values.filter(({ slot, score }) => slot !== null && score !== null);
  // Lengths that no ticked model reached would squeeze the rest into a corner.
  const all = resultFor(board.rows[0], task).lengths.map(({ length }) => length);
  const last = Math.max(...chosen.map(({ length }) => length));
  const lengths = all.slice(0, all.indexOf(last) + 2);
  return {
    rows,
    task,
    lengths,
    values: chosen.length ? values.filter(({ length }) => lengths.includes(length)) : [],
    height: innerWidth < 560 ? 260 : 340,
    parameters: { metric: metric ? "Strict score" : "Score" },
    menus: [metricMenu],
    remark: !chosen.length
      ? rows.length ? "These models have no score here." : NO_MODEL
      : sentences(
          board.rows.length > rows.length && "The other models are grey.",
          chosen.some(({ window }) => window) && "A bar marks where a model's window ends.",
          chosen.some(({ remark }) => remark.includes("?")) && "A question mark means missing samples.",
        ),
  };
}

/** Lengths are pooled only if they have the same depths. */
const sameDepths = ({ lengths }) => new Set(lengths.map(({ depths }) => String(depths.map((at) => at.depth)))).size < 2;

function someTasks(board, task, position) {
  const some = position.tasks.length < tasksOf(board, task).length;
  return some && `Of the tasks that share these depths: ${position.tasks.join(", ")}.`;
}

async function positions(view, board, rows, task) {
  if (!rows.length) return { values: [], remark: NO_MODEL };
  const found = await Promise.all(rows.map(async (row) => (await loadChunk(row.positions))[task]));
  if (!found[0]) return { values: [], remark: NO_DEPTHS };
  const options = lengthOptions(board, found[0].lengths.map(({ length }) => length));
  const [length, lengthMenu] = view.choice("Length", "length", options.slice(sameDepths(found[0]) ? 0 : 1));

  const [lacking, partial] = [[], []];
  const values = rows.flatMap((row, index) => {
    const points = resultFor(row, task).lengths.filter((point) => length === ALL || point.length === length);
    if (points.some((point) => overWindow(row, point) || point.score === null)) {
      lacking.push(row.name);
      if (length !== ALL) return [];
    }
    if (points.some(({ counts }) => among(counts, "missing"))) partial.push(row.name);
    const { depths } = found[index].lengths.find((curve) => curve.length === length) ?? found[index];
    return depths.map((point) => ({
      ...seriesOf(board, row),
      ...scoreOnly(point),
      ...{ task, length, depth: point.depth },
      tip: tip(row, `Depth ${percent(point.depth)}`, point),
    }));
  });
  const gap = length === ALL ? "Without the lengths at which it has no score" : "No score at this length";
  const remark = sentences(
    someTasks(board, task, found[0]),
    lacking.length && `${gap}: ${lacking.join(", ")}.`,
    partial.length && `Samples are missing: ${partial.join(", ")}.`,
  );
  return { rows, task, length, values, remark, height: 260, menus: [lengthMenu] };
}

function losses(board, rows) {
  const values = Object.entries(LOSSES).flatMap(([kind, label]) =>
    rows.flatMap((row) => {
      const loss = row.result.losses[kind];
      return loss ? { ...seriesOf(board, row), ...loss, loss: label, text: number(loss.value), tip: tip(row, label, loss) } : [];
    }),
  );
  const absent = Object.values(LOSSES).filter((name) => !values.some(({ loss }) => loss === name));
  const ranges = (row) =>
    values.filter(({ name }) => name === row.name).map((loss) => `${loss.loss.toLowerCase()} ${rangeText(board, loss)}`);
  return {
    rows,
    values,
    height: (3 - absent.length) * (28 + 18 * rows.length),
    remark: rows.length ? sentences(absent.length && `Not measured here: ${absent.join(", ").toLowerCase()}.`) : NO_MODEL,
    saved: rows.filter((row) => ranges(row).length).map((row) => `Lengths for ${row.name}: ${ranges(row).join(", ")}.`),
  };
}

async function heatMap(board, row, task) {
  const [plan, scores, found] = await Promise.all([row.plan, row.scores, row.positions].map(loadChunk));
  const position = found[task];
  if (!position) return { values: [], remark: NO_DEPTHS };
  const pointAt = (length) => resultFor(row, task).lengths.find((point) => point.length === length);
  const left = position.lengths.filter(({ length }) => untried(pointAt(length)));
  const tried = position.lengths.filter((curve) => !left.includes(curve) && !farOverWindow(row, pointAt(curve.length)));
  const values = tried.flatMap(({ length, depths }) => {
    const alike = position.tasks.filter((name) => String(plan.cells[name][length]?.depths) === String(depths.map((at) => at.depth)));
    const over = overWindow(row, pointAt(length));
    return depths.map((cell, place) => {
      const own = (name) =>
        plan.cells[name][length].shown.flatMap((shown, index) => (shown === place ? statusAt(scores[name][length], index) : []));
      const counts = countStatuses(alike.flatMap(own));
      const [shown, partial] = [over ? NO_SCORE : cell, !over && among(counts, "missing") > 0];
      const figure = shown.score === null && partial ? "" : number(shown.score).replace(/\.0$/, "");
      return {
        ...{ row: board.rows.indexOf(row), task, length, depth: cell.depth, score: shown.score, partial, scored: among(counts, "scored") },
        text: over ? "over" : figure + (partial ? "?" : ""),
        tip: `${tip(row, `${board.labels[length]}, depth ${percent(cell.depth)}`, shown)}\n${countText(counts)}`,
      };
    });
  });
  const depths = new Set(values.map(({ depth }) => depth)).size;
  const partial = values.filter((cell) => cell.partial).length;
  const sizes = ascending(values.filter(({ score }) => score !== null).map(({ scored }) => scored));
  const remark = sentences(
    sizes.length && `Scored samples in a cell: ${[...new Set([sizes[0], sizes.at(-1)])].map(count).join(" to ")}.`,
    partial && `Incomplete: ${partial} of ${values.length} cells lack samples. They are pale, with a question mark.`,
    values.some(({ text }) => text === "over") && "Over: past the model's window, as is any longer prompt.",
    left.length && `Not asked: ${left.map(({ length }) => board.labels[length]).join(", ")}.`,
    !sameDepths(position) && "A blank depth is not tested at that length.",
    someTasks(board, task, position),
  );
  const lengths = tried.map(({ length }) => length);
  return { rows: [row], of: row.name, task, lengths, values, remark, height: Math.min(520, Math.max(160, 30 * depths)) };
}
