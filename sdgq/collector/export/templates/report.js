// Everything from the data reaches the page as a text node, never as HTML.
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const { items, contexts } = JSON.parse(byId("data").textContent);
let matches = [];

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function context(item) {
  // The offsets count code points, as Python does.
  const characters = Array.from(contexts[item.context]);
  const [start, end] = item.evidence;
  const text = (from, to) => characters.slice(from, to).join("");
  if (!characters.length) return "";
  return element("div", "context", text(0, start), element("mark", "", text(start, end)), text(end));
}

function view(item) {
  const scores = Object.entries(item.scores).map(([name, score]) => ` · ${name} ${score.toFixed(2)}`);
  const span = item.span ? [" · span ", element("code", "", item.span)] : [];
  const node = element("details", "",
    element("summary", "",
      element("span", `tag ${item.status}`, item.reason ?? item.status),
      element("div", "question", item.question || item.where),
      element("div", "answer", item.answer),
      element("div", "answer quiet", item.detail ?? "")),
    element("p", "quiet", item.where),
    context(item),
    element("p", "quiet", "row ", element("code", "", item.id), ...span, ...scores));
  return node;
}

function showMore() {
  const shown = byId("list").children.length;
  byId("list").append(...matches.slice(shown, shown + PAGE).map(view));
  byId("more").hidden = shown + PAGE >= matches.length;
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const kind = byId("show").value;
  matches = items.filter((item) =>
    ["", item.status, item.reason].includes(kind) && words.every((word) => item.text.includes(word)));
  byId("count").textContent = `${matches.length} of ${items.length}`;
  byId("list").replaceChildren();
  showMore();
}

for (const item of items) {
  item.text = [item.question, item.answer, item.where, item.id, item.span, item.reason, item.detail].join(" ").toLowerCase();
}
for (const kind of new Set([...items.map((item) => item.status), ...items.map((item) => item.reason)])) {
  if (kind) byId("show").append(new Option(kind, kind));
}
byId("search").oninput = byId("show").onchange = search;
byId("more").onclick = showMore;
search();
