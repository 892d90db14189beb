const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);
const count = (number) => number.toLocaleString("en");

// Strings become text nodes, so names and messages are never read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function link(action, ...children) {
  return element("a", { href: "#graph", onclick: (event) => (event.preventDefault(), action()) }, ...children);
}

// Returns a sentence's parts, with what stands in backticks as code.
const prose = (text) => text.split("`").map((it, i) => (i % 2 ? element("code", {}, it) : it));

function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (...fields) => {
    const text = fields.join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

// A node of the input has `steps`, and `became` or `constant`. One of the result has `sources`.
const GRAPHS = DATA.graphs.map((graph) => {
  graph.vertices = graph.vertices.map(([name, expression, type, kind, operands, where, cost, critical, stages, column, y, lanes, stage, links]) => {
    const caption = `${expression.split("(")[0]} ${type.replace(/^bits\[(\d+)\]$/, "$1b")}`;
    const [area, ready, slack] = cost ?? [];
    return { graph, name, expression, type, caption, kind, operands, where, area, ready, slack, critical, stages, column, y, lanes, stage, users: [], sources: [], steps: [], ...links };
  });
  for (const vertex of graph.vertices) {
    vertex.criticalOperand = vertex.critical && graph.vertices[vertex.operands.reduce((last, it) => (graph.vertices[it].critical && it > last ? it : last), -1)];
    vertex.operands = vertex.operands.map((position) => graph.vertices[position]);
    vertex.operands.forEach((operand) => operand.users.push(vertex));
  }
  return graph;
});
const VERTICES = GRAPHS.flatMap((it) => it.vertices);
for (const vertex of VERTICES) {
  vertex.isPastLimit = vertex.became === -1;
  vertex.became = VERTICES[vertex.became];
  vertex.became?.sources.push(vertex);
}

const stageRange = (first, last) => (first === last ? `stage ${first}` : `stages ${first} to ${last}`);

byId("waves")?.scrollTo(byId("marked")?.offsetLeft ?? 0, 0);
