// The panel beside the graph: what a node is, and what became of it or where it came from.
const MOST_LINKS = 100;
const paragraph = (...children) => element("p", {}, ...children);
const heading = (text) => element("h4", {}, text);
const nameOf = (vertex) => link(() => goTo(vertex), element("code", {}, vertex.name));

function links(title, vertices) {
  const row = (vertex) => element("div", { className: "link" }, nameOf(vertex), " ", element("small", {}, vertex.caption));
  const rest = vertices.length > MOST_LINKS ? [`and ${count(vertices.length - MOST_LINKS)} more`] : [];
  return vertices.length ? [heading(`${title} (${count(vertices.length)})`), ...vertices.slice(0, MOST_LINKS).map(row), ...rest] : [];
}

// Returns the nearest vertex that passes the test, going by `next`.
function nearest(start, next, test) {
  const found = new Set([start]);
  for (const vertex of found) {
    if (test(vertex)) return vertex;
    next(vertex).forEach((it) => found.add(it));
  }
  return null;
}

const nearestKeptUser = (vertex) => nearest(vertex, (it) => it.users, (it) => it.became || it.constant);

// Returns the node of the other side that has this one's value, or else the nearest in its work.
function counterpart(vertex) {
  if (vertex.graph.side === "after") {
    const sources = nearest(vertex, (it) => it.users, (it) => it.sources.length)?.sources ?? [];
    return sources.find((it) => it === vertex.cameFrom) ?? sources.find((it) => it.name === vertex.name) ?? sources[0] ?? null;
  }
  if (vertex.became || vertex.constant || vertex.isPastLimit) return vertex.became ?? null;
  const user = nearestKeptUser(vertex)?.became, op = (it) => it.expression.split("(")[0];
  if (!user) return null;
  return nearest(user, (it) => it.operands.filter((operand) => !operand.sources.length), (it) => op(it) === op(vertex)) ?? user;
}

function timingOf(vertex) {
  const stages = vertex.graph.stageCount > 1 && vertex.stages.length ? `In ${stageRange(vertex.stages[0], vertex.stages.at(-1))}. ` : "";
  if (vertex.ready === undefined) {
    const isLogic = ["arithmetic", "choice", "logic"].includes(vertex.kind);
    return stages + (isLogic ? "It has no gates of its own: it is constant, unused, or a part of the operator that reads it." : "");
  }
  return `${stages}Ready at ${count(vertex.ready)} ps, with ${count(vertex.slack)} ps of slack. Area ${count(vertex.area)} ${DATA.unit}.`;
}

// A node that is a part of a built operator has that operator's line.
function verilogOf(node) {
  const vertex = node && nearest(node, (it) => it.users, (it) => it.line);
  if (!vertex) return [];
  const lines = DATA.verilog.slice(vertex.line - 1, vertex.line + 7).map((it) => it.trim());
  if (!lines.length) return [heading("Verilog"), paragraph(`Line ${vertex.line}`)];
  const last = lines.findIndex((it) => /;|^(input|output) /.test(it)), text = last < 0 ? `${lines.join(" ")} …` : lines.slice(0, last + 1).join(" ");
  return [heading("Verilog"), link(() => showVerilog(vertex.line), `Line ${vertex.line}`), element("pre", { className: "verilog" }, text)];
}

function fateOf(vertex) {
  const other = counterpart(vertex), user = nearestKeptUser(vertex);
  let told = ["It is gone: no output needs it."];
  if (vertex.constant) told = ["It became the constant ", element("code", {}, vertex.constant), "."];
  else if (vertex.isPastLimit) told = ["It became a node that this file has no room for."];
  else if (other === vertex.became && other) told = [other.expression === vertex.expression && other.name === vertex.name ? "It is still " : "It became ", nameOf(other), "."];
  else if (user) told = ["It is gone, since ", nameOf(user), " no longer needs it.", ...(other ? [" The nearest node of the result is ", nameOf(other), "."] : [])];
  const articles = [...document.querySelectorAll(`[data-vertex="${VERTICES.indexOf(vertex)}"]`)];
  const findings = articles.filter((it) => it.querySelector("a").textContent === vertex.name).map((it) => it.querySelector("pre").cloneNode(true));
  return [
    heading("What became of it"),
    element("p", { className: "fate" }, ...told),
    ...(other ? [element("pre", {}, `${other.name} = ${other.expression}`)] : []),
    ...(findings.length ? [heading("Findings"), ...findings] : []),
    ...(vertex.steps.length ? [heading(`Rewrites (${vertex.steps.length})`), ...vertex.steps.map(rewriteRow)] : []),
    ...verilogOf(other),
  ];
}

function sourcesOf(vertex) {
  const other = counterpart(vertex);
  const made = [heading("Where it came from"), paragraph("A rewrite made it", ...(other ? [", for ", nameOf(other), " of the input"] : []), ".")];
  return [...(vertex.sources.length ? links("Stands for, in the input", vertex.sources) : made), ...verilogOf(vertex)];
}

function describe(vertex) {
  const hint = "Click a node, or search for one. A node of Before leads to its rewrites, its replacement and its line of Verilog.";
  byId("node").replaceChildren(...(vertex ? [
    element("h3", {}, `${vertex.name}: ${vertex.type}`),
    element("pre", {}, vertex.expression),
    paragraph(element("small", {}, vertex.where)),
    element("p", { className: "timing" }, timingOf(vertex)),
    ...(vertex.graph.side === "before" ? fateOf(vertex) : sourcesOf(vertex)),
    ...links("Operands", vertex.operands),
    ...links("Users", vertex.users),
  ] : [paragraph(hint)]));
  byId("node").scrollTop = 0;
}
