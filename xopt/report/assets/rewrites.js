// Lists the rewrites a page at a time. A proof is written out when its row is opened.
const PAGE = 200;
let pending = [];

function proofOf([rule, node, , , proof, bindings]) {
  const parts = [element("p", {}, DATA.rewrites.reasons[rule] ?? "")];
  if (proof === null) {
    parts.push(element("p", { className: "bad" }, "Not proved: this run skipped its proofs."));
  } else {
    const [statement, script] = DATA.rewrites.proofs[proof];
    parts.push(element("pre", {}, statement), element("p", {}, bindings && `Here ${bindings}.`));
    const title = element("summary", {}, "As SMT-LIB, for which a solver answers unsat");
    if (script) parts.push(element("details", {}, title, element("pre", {}, script)));
  }
  const onclick = (event) => (event.preventDefault(), showNamed(node));
  if (NAMES.has(node)) parts.push(element("a", { href: "#graph", onclick }, `Show ${node} in the graph`));
  return element("div", { className: "proof" }, ...parts);
}

function rowOf(rewrite) {
  const [rule, node, where, change, proof] = rewrite;
  const verdict = element("span", { className: proof === null ? "worse" : "better" }, proof === null ? "unproved" : "proved");
  const cells = [element("b", {}, rule), ...[node, change, where].map((it) => element("span", {}, it)), verdict];
  const row = element("details", {}, element("summary", {}, ...cells));
  row.addEventListener("toggle", () => row.append(proofOf(rewrite)), { once: true });
  return row;
}

function showMore() {
  byId("rows").append(...pending.splice(0, PAGE).map(rowOf));
  byId("more").hidden = !pending.length;
  byId("more").textContent = `Show more of the other ${count(pending.length)}`;
}

function filterRewrites() {
  const rule = byId("rule").value, matches = matcher(byId("filter").value);
  pending = DATA.rewrites.rows.filter((it) => (!rule || it[0] === rule) && matches(...it.slice(0, 4)));
  byId("rows").replaceChildren(pending.length ? "" : "There are none.");
  showMore();
}

const tally = new Map();
for (const [rule] of DATA.rewrites.rows) tally.set(rule, (tally.get(rule) ?? 0) + 1);
const options = [...tally].sort((x, y) => y[1] - x[1]).map(([rule, times]) => new Option(`${rule} (${count(times)})`, rule));
byId("rule").append(new Option(`All rules (${count(DATA.rewrites.rows.length)})`, ""), ...options);
byId("rule").onchange = byId("filter").oninput = filterRewrites;
byId("more").onclick = showMore;
filterRewrites();
