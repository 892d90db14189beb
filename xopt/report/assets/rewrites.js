// Lists the rewrites a page at a time. A proof is written out when its row is opened.
const PAGE = 200;
const REWRITES = DATA.rewrites.rows.map(([rule, node, where, before, after, proof, names]) => ({ rule, node, where, before, after, proof, names }));
for (const vertex of VERTICES) {
  vertex.steps = vertex.steps.map((it) => REWRITES[it]);
  for (const rewrite of vertex.steps) if (!rewrite.vertex || vertex.name === rewrite.node) rewrite.vertex = vertex;
}
let pending = [];

function proofOf({ rule, proof, names, vertex }) {
  const parts = [element("p", { className: "reason" }, ...prose(DATA.reasons[rule] ?? ""))];
  if (proof === null) {
    parts.push(element("p", { className: "bad" }, "Not proved: this run skipped its proofs."));
  } else {
    const [statement, script] = DATA.rewrites.proofs[proof], variables = Object.entries(names);
    const formulas = variables.filter(([, it]) => it[1]).map(([, [name, formula]]) => `\nwhere   ${name} is ${formula}`);
    parts.push(element("pre", { className: "statement" }, statement.replace(/⟦(\d+)⟧/g, (_, i) => names[i][0]), ...formulas));
    const title = element("summary", {}, "As SMT-LIB, for which a solver answers unsat");
    const key = variables.map(([i, [name]]) => `; n${i} is ${name}\n`);
    if (script) parts.push(element("details", {}, title, element("pre", {}, ...key, script)));
  }
  if (vertex) parts.push(element("p", { className: "to-graph" }, link(() => reveal(vertex), `Show ${vertex.name} in the graph`)));
  return element("div", { className: "proof" }, ...parts);
}

function rewriteRow(rewrite) {
  const { rule, node, where, before, after, proof } = rewrite, cell = (className, ...children) => element("span", { className }, ...children);
  const cells = [
    element("b", {}, rule),
    cell("subject", node, " ", element("small", {}, where)),
    cell("change", cell("old", before), " → ", cell("new", after)),
    proof === null ? cell("worse", "unproved") : cell("better", "proved"),
  ];
  const row = element("details", { className: "rewrite" }, element("summary", {}, ...cells));
  row.addEventListener("toggle", () => row.append(proofOf(rewrite)), { once: true });
  return row;
}

function showMore() {
  byId("rows").append(...pending.splice(0, PAGE).map(rewriteRow));
  byId("more").hidden = !pending.length;
  byId("more").textContent = `Show more of the other ${count(pending.length)}`;
}

function filterRewrites() {
  const rule = byId("rule").value, matches = matcher(byId("filter").value);
  pending = REWRITES.filter((it) => (!rule || it.rule === rule) && matches(it.rule, it.node, it.where, it.before, it.after));
  byId("rows").replaceChildren(pending.length ? "" : "There are none.");
  showMore();
}

const tally = new Map();
for (const { rule } of REWRITES) tally.set(rule, (tally.get(rule) ?? 0) + 1);
const options = [...tally].sort((x, y) => y[1] - x[1]).map(([rule, times]) => new Option(`${rule} (${count(times)})`, rule));
byId("rule").append(new Option(`All kinds (${count(REWRITES.length)})`, ""), ...options);
byId("rule").addEventListener("change", filterRewrites);
byId("filter").addEventListener("input", filterRewrites);
byId("more").addEventListener("click", showMore);
for (const cell of document.querySelectorAll("#kinds .reason")) cell.replaceChildren(...prose(cell.textContent));
filterRewrites();
