// Rows are users' and models' text, so they only ever go into `textContent` and `value`.
const $ = (id) => document.getElementById(id);
const [filter, editor] = [$("filter"), $("editor")];
const VERDICTS = { keep: "kept", drop: "dropped", corrected: "corrected" };
let rows = [], at = 0, judged = [], queue = Promise.resolve();

// Keys may come faster than the disk, and each must meet the row that the one before led to.
function inTurn(action) {
  queue = queue.then(action).then(() => ($("error").hidden = true), (error) => {
    $("error").textContent = error instanceof TypeError ? "Not saved: `sdgq review` is not running." : error.message;
    $("error").hidden = false;
  });
}

async function call(method, path, body) {
  const response = await fetch(path, { method, body: body && JSON.stringify(body) });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  showSummary(reply);
  return reply;
}

function showSummary({ name, counts, judged, good, interval }) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  const total = counts.filter((one) => one.passed).reduce((sum, one) => sum + one.rows, 0).toLocaleString("en");
  const share = interval ? ` ${percent(good / judged)} good, so likely ${interval.map(percent).join(" to ")} of all.` : "";
  const bias = interval && filter.order.value === "doubt" ? " Doubtful rows first make that too low." : "";
  $("name").textContent = name;
  $("share").textContent = `${judged} of ${total} rows judged.${share}${bias}`;
  if (filter.source.length > 1) return;
  for (const source of new Set(counts.map((one) => one.source))) filter.source.add(new Option(source, source));
}

async function goTo(position) {
  at = Math.max(0, Math.min(position, rows.length));
  if (at === rows.length) {
    const query = new URLSearchParams([...new FormData(filter), ["after", rows.at(-1)?.id ?? ""]]);
    rows.push(...(await call("GET", `rows?${query}`)).rows);
  }
  show(rows[at]);
}

function show(row) {
  [$("row").hidden, $("done").hidden, $("texts").hidden, editor.hidden] = [!row, !!row, false, true];
  if (!row) return;
  $("row").dataset.id = row.id;
  $("verdict").textContent = VERDICTS[row.verdict] ?? "";
  $("where").textContent = [row.source, row.section].filter(Boolean).join(" · ");
  $("reason").textContent = row.reason && `Rejected at ${row.reason}. Keep it to rescue it.\n${row.detail.slice(0, 400)}`;
  $("headline").textContent = row.headline;
  $("body").textContent = row.body;
  $("scores").textContent = [row.id, ...Object.entries(row.scores).map((pair) => pair.join(" "))].join(" · ");
  $("passage").hidden = !row.passage.join("");
  row.passage.forEach((text, n) => ($("passage").children[n].textContent = text));
  $("passage").children[1].scrollIntoView({ block: "center" });
}

async function judge(verdict, texts) {
  const row = rows[at];
  if (!row) return;
  const changed = Object.entries(texts ?? row.editable).filter(([name, text]) => text.trim() !== row.original[name]);
  const corrections = verdict === "keep" ? Object.fromEntries(changed) : {};
  rows[at] = (await call("POST", "verdicts", { id: row.id, verdict, ...corrections })).row;
  judged.push(row.id);
  await goTo(at + 1);
}

async function undo() {
  const id = judged.at(-1) ?? (rows[at]?.verdict && rows[at].id);
  if (!id) return;
  const { row } = await call("DELETE", `verdicts/${id}`);
  judged.pop();
  const position = rows.findIndex((one) => one.id === id);
  rows.splice(position < 0 ? at : position, position < 0 ? 0 : 1, row);
  await goTo(position < 0 ? at : position);
}

function edit() {
  const texts = rows[at]?.editable;
  if (!texts || !Object.keys(texts).length) return;
  for (const name of ["question", "answer"]) {
    editor[name].value = texts[name] ?? "";
    editor[name].disabled = editor[name].parentElement.hidden = !(name in texts);
  }
  [$("texts").hidden, editor.hidden] = ["question" in texts, false];
  editor.answer.focus();
}

const KEYS = {
  k: () => judge("keep"),
  d: () => judge("drop"),
  c: edit,
  u: undo,
  arrowleft: () => goTo(at - 1),
  arrowright: () => goTo(at + 1),
};

document.addEventListener("keydown", (event) => {
  const [key, hasModifier] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey || event.altKey];
  if (!editor.hidden) {
    if (key === "escape") editor.reset();
    if (key === "enter" && hasModifier) editor.requestSubmit();
  } else if (Object.hasOwn(KEYS, key) && !hasModifier && !(event.repeat && key.length === 1)) {
    event.preventDefault();
    inTurn(KEYS[key]);
  }
});
for (const button of document.querySelectorAll("nav button")) button.onclick = () => inTurn(KEYS[button.dataset.key]);
editor.onreset = () => show(rows[at]);
editor.onsubmit = (event) => {
  event.preventDefault();
  inTurn(() => editor.hidden || judge("keep", Object.fromEntries(new FormData(editor))));
};
filter.onchange = (event) => {
  event.target.blur();
  inTurn(() => ((rows = []), goTo(0)));
};
inTurn(() => goTo(0));
