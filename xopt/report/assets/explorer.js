// Chooses what the canvas shows: a side, then all of it, its critical path, or a node's surroundings.
const MOST_LINKS = 100;
const GRAPHS = DATA.graphs.map((graph) => {
  const vertices = graph.vertices.map(([name, expression, type, kind, operands, where, area, arrival, critical, column, row]) => {
    const caption = `${expression.split("(")[0]}: ${type}`;
    return { name, expression, type, kind, operands, where, area, arrival, critical, column, row, caption, users: [] };
  });
  for (const vertex of vertices) {
    vertex.operands = vertex.operands.map((position) => vertices[position]);
    vertex.operands.forEach((operand) => operand.users.push(vertex));
  }
  return { ...graph, vertices };
});
const state = { side: "after", view: "all" };
const picture = new GraphCanvas(byId("canvas"), select);
const current = () => GRAPHS.find((it) => it.side === state.side && it.name === byId("entity").value) ?? { vertices: [], total: 0 };

function reach(start, direction) {
  const found = new Set([start]);
  let frontier = [start];
  for (let steps = byId("steps").valueAsNumber || Infinity; steps > 0 && frontier.length; steps--) {
    frontier = frontier.flatMap((it) => it[direction]).filter((it) => !found.has(it) && found.add(it));
  }
  return [...found];
}

// A part keeps the order that its vertices have in the whole, and closes the gaps.
function compact(vertices) {
  const columns = new Map();
  for (const vertex of [...vertices].sort((x, y) => x.column - y.column || x.row - y.row)) {
    if (!columns.has(vertex.column)) columns.set(vertex.column, []);
    columns.get(vertex.column).push(vertex);
  }
  const tallest = [...columns.values()].reduce((most, it) => Math.max(most, it.length), 0);
  return [...columns.values()].flatMap((members, column) =>
    members.map((vertex, row) => [vertex, [column, row + (tallest - members.length) / 2]]));
}

// A path wraps like text, so that all of it can be read at once.
function wind(path) {
  const across = Math.max(Math.floor(byId("canvas").clientWidth / BOX.column), 2);
  return path.map((vertex, i) => [vertex, [i % across, 1.6 * Math.floor(i / across)]]);
}

function places(vertices) {
  if (state.view === "all") return vertices.map((it) => [it, [it.column, it.row]]);
  if (state.view === "critical") return wind(vertices.filter((it) => it.critical));
  return compact(reach(picture.selected, state.view === "cone" ? "operands" : "users"));
}

function refresh() {
  if (!picture.selected && state.view !== "critical") state.view = "all";
  const graph = current();
  picture.show(places(graph.vertices));
  const omitted = graph.total > graph.vertices.length ? `; ${count(graph.vertices.length)} are in this file` : "";
  byId("shown").textContent = `${count(picture.places.size)} of ${count(graph.total)} nodes, not counting literals${omitted}`;
  for (const button of document.querySelectorAll("#sides button, #views button")) {
    button.ariaPressed = button.dataset.side === state.side || button.dataset.view === state.view;
  }
  describe();
  search();
}

function select(vertex) {
  picture.selected = vertex;
  picture.redraw();
  describe();
}

function goTo(vertex) {
  select(vertex);
  if (!picture.places.has(vertex)) {
    if (state.view === "critical") state.view = "all";
    refresh();
  }
  picture.focus(vertex);
}

function links(title, vertices, note = (it) => it.caption) {
  const link = (vertex) => {
    const onclick = (event) => (event.preventDefault(), goTo(vertex));
    return element("a", { href: "#graph", className: "link", onclick }, vertex.name, " ", element("small", {}, note(vertex)));
  };
  const rest = vertices.length > MOST_LINKS ? [`and ${count(vertices.length - MOST_LINKS)} more`] : [];
  return [element("h4", {}, `${title} (${count(vertices.length)})`), ...vertices.slice(0, MOST_LINKS).map(link), ...rest];
}

function describe() {
  const vertex = picture.selected;
  for (const button of document.querySelectorAll("[data-view=cone], [data-view=users]")) button.disabled = !vertex;
  if (!vertex) {
    const path = current().vertices.filter((it) => it.critical);
    const hint = element("p", {}, "Drag to pan, scroll to zoom, and click a node to select it.");
    return byId("node").replaceChildren(hint, ...links("Critical path", path, (it) => `at ${it.arrival}`));
  }
  byId("node").replaceChildren(
    element("h3", {}, `${vertex.name}: ${vertex.type}`),
    element("pre", {}, vertex.expression),
    element("p", {}, vertex.where),
    element("p", {}, `Estimated area ${count(vertex.area)}, ready at depth ${vertex.arrival}`),
    ...links("Operands", vertex.operands),
    ...links("Users", vertex.users),
  );
}

function search() {
  const query = byId("find").value.trim(), matches = matcher(query);
  const found = query ? current().vertices.filter((it) => matches(it.name, it.caption, it.where)) : [];
  found.sort((x, y) => (y.name === query) - (x.name === query));
  picture.matches = new Set(found);
  picture.redraw();
  byId("found").replaceChildren(...(query ? links("Matches", found) : []));
  byId("node").hidden = Boolean(query) && !picture.selected;
  return found;
}

// A node that has the same name on the other side stays selected.
function switchTo(side) {
  state.side = side;
  picture.selected = current().vertices.find((it) => it.name === picture.selected?.name) ?? null;
  refresh();
}

function showNamed(name) {
  const graph = GRAPHS.find((it) => it.vertices.some((vertex) => vertex.name === name));
  if (!graph) return;
  Object.assign(state, { side: graph.side, view: "cone" });
  byId("entity").value = graph.name;
  picture.selected = graph.vertices.find((it) => it.name === name);
  refresh();
  byId("graph").scrollIntoView();
}

const NAMES = new Set(GRAPHS.flatMap((graph) => graph.vertices.map((it) => it.name)));
byId("entity").append(...[...new Set(GRAPHS.map((it) => it.name))].map((name) => new Option(name)));
byId("entity").hidden = byId("entity").length < 2;
byId("entity").onchange = () => switchTo(state.side);
byId("sides").onclick = ({ target }) => target.dataset.side && switchTo(target.dataset.side);
byId("views").onclick = ({ target }) => {
  state.view = target.dataset.view ?? state.view;
  refresh();
};
byId("steps").oninput = refresh;
byId("fit").onclick = () => picture.fit();
byId("find").oninput = () => (select(null), search());
byId("find").onkeydown = ({ key }) => key === "Enter" && search().slice(0, 1).forEach(goTo);
for (const link of document.querySelectorAll("[data-node]")) {
  if (NAMES.has(link.dataset.node)) link.onclick = (event) => (event.preventDefault(), showNamed(link.dataset.node));
  else link.removeAttribute("href");
}
refresh();
