// Chooses what is shown: a side, and then all of it, its critical path, or a node's surroundings.
const state = { side: "after", view: "all" };
const picture = new GraphCanvas(byId("canvas"), select);
const current = () => GRAPHS.find((it) => it.side === state.side && it.name === byId("entity").value) ?? { vertices: [], total: 0 };

function reach(start, direction) {
  const found = new Set([start]);
  let frontier = [start];
  for (let steps = byId("steps").valueAsNumber || Infinity; steps > 0 && frontier.length; steps--) {
    frontier = frontier.flatMap((it) => it[direction]).filter((it) => !found.has(it) && found.add(it));
  }
  return found;
}

// A part keeps the order that its boxes and lanes have in the whole, and closes the gaps.
function compact(vertices) {
  const columns = [...new Set([...vertices].map((it) => it.column))].sort((x, y) => x - y);
  const position = new Map(columns.map((it, i) => [it, i])), stacks = columns.map(() => []), places = new Map();
  for (const vertex of vertices) {
    const place = { column: position.get(vertex.column), lanes: [] };
    places.set(vertex, place);
    stacks[place.column].push({ was: vertex.y, room: BOX.height + 10, put: (y) => (place.y = y) });
    const last = vertex.users.reduce((most, it) => (vertices.has(it) ? Math.max(most, position.get(it.column)) : most), 0);
    for (let at = place.column + 1; at < last && columns[at] - vertex.column <= vertex.lanes.length; at++) {
      stacks[at].push({ was: vertex.lanes[columns[at] - vertex.column - 1], room: 8, put: (y) => place.lanes.push(y) });
    }
  }
  const heights = stacks.map((stack) => stack.reduce((total, it) => total + it.room, 0));
  const tallest = heights.reduce((most, it) => Math.max(most, it), 0);
  stacks.forEach((stack, at) => {
    let top = (tallest - heights[at]) / 2;
    for (const { room, put } of stack.sort((x, y) => x.was - y.was)) put((top += room) - room / 2);
  });
  return places;
}

// The critical path is a table, as in a timing report, so that it reads at any width.
function pathRows() {
  const path = DATA.paths[state.side], total = path.at(-1)?.[3] || 1;
  let previous = 0;
  const rows = path.map(([number, name, kind, time]) => {
    const vertex = VERTICES[number], bar = element("i", {});
    Object.assign(bar.style, { marginLeft: `${(100 * previous) / total}%`, width: `${(100 * ((time ?? previous) - previous)) / total}%` });
    const times = time === null ? ["in the next", ""] : [count(time - previous), count(time)];
    previous = time ?? previous;
    const label = vertex ? link(() => select(vertex), element("code", {}, vertex.name)) : element("code", {}, name || "…");
    const cells = [[label, " ", element("small", {}, vertex?.caption ?? kind)], ...times.map((it) => [it]), [bar]];
    return element("tr", {}, ...cells.map((it) => element("td", {}, ...it)));
  });
  return rows.length ? rows : [element("tr", {}, element("td", {}, "There is no logic, so no critical path."))];
}

function refresh(options) {
  const isPath = state.view === "critical", graph = current();
  if (!picture.selected && !isPath) state.view = "all";
  byId("path").hidden = !isPath;
  byId("picture").hidden = isPath;
  byId("path-rows").replaceChildren(...(isPath ? pathRows() : []));
  const direction = { cone: "operands", users: "users" }[state.view];
  byId("within").hidden = !direction;
  picture.show(direction ? compact(reach(picture.selected, direction)) : new Map(graph.vertices.map((it) => [it, it])), options);
  const omitted = graph.total > graph.vertices.length ? `; ${count(graph.vertices.length)} are in this file` : "";
  byId("shown").textContent = `${count(picture.places.size)} of ${count(graph.total)} nodes, not counting literals${omitted}`;
  for (const button of document.querySelectorAll("#sides button, #views button")) {
    button.ariaPressed = button.dataset.side === state.side || button.dataset.view === state.view;
  }
  select(picture.selected);
  search();
}

function select(vertex) {
  picture.selected = vertex;
  picture.redraw();
  for (const button of document.querySelectorAll("[data-view=cone], [data-view=users]")) button.disabled = !vertex;
  describe(vertex);
}

function goTo(vertex) {
  if (picture.selected?.became === vertex) vertex.cameFrom = picture.selected;
  select(vertex);
  if (!picture.places.has(vertex) || state.view === "critical") {
    Object.assign(state, { side: vertex.graph.side, view: state.view === "critical" ? "all" : state.view });
    byId("entity").value = vertex.graph.name;
    refresh({ keepView: true });
  }
  picture.focus(vertex);
}

function reveal(vertex) {
  goTo(vertex);
  byId("graph").scrollIntoView();
}

function search() {
  const query = byId("find").value.trim(), matches = matcher(query);
  // Every node has the file's name in its position, so that counts only with a line number.
  const fields = (it) => [it.name, it.caption, it.type, query.includes(":") ? it.where : ""];
  const among = (side) => VERTICES.filter((it) => it.graph.side === side && matches(...fields(it)));
  let found = query ? among(state.side) : [], title = "Matches";
  if (query && !found.length) { // a name of the input is often gone from the result
    const other = state.side === "after" ? "before" : "after";
    [found, title] = [among(other), `Matches in ${other === "after" ? "After" : "Before"}`];
  }
  found.sort((x, y) => (y.name === query) - (x.name === query));
  picture.matches = new Set(found);
  picture.redraw();
  byId("found").replaceChildren(...(query && !found.length ? [heading("No match")] : links(title, found)));
}

// The zoom stays. So does the selection, as the node that the rewrites link it to.
function switchTo(side) {
  if (side === state.side) return;
  const old = picture.selected, other = old && counterpart(old);
  if (other && side === "after") other.cameFrom = old;
  state.side = side;
  picture.selected = old?.cameFrom ?? other;
  if (picture.selected) byId("entity").value = picture.selected.graph.name;
  refresh({ keepView: true });
  if (picture.selected) picture.centreOn(picture.selected);
}

const on = (id, type, handler) => byId(id).addEventListener(type, handler);
byId("entity").append(...[...new Set(GRAPHS.map((it) => it.name))].map((name) => new Option(name)));
byId("entity").hidden = byId("entity").length < 2;
on("entity", "change", () => (select(null), refresh()));
on("sides", "click", ({ target }) => target.dataset.side && switchTo(target.dataset.side));
on("views", "click", ({ target }) => target.dataset.view && ((state.view = target.dataset.view), refresh()));
on("steps", "input", () => refresh());
on("zoom-in", "click", () => picture.zoomBy(ZOOM.step));
on("zoom-out", "click", () => picture.zoomBy(1 / ZOOM.step));
on("fit", "click", () => picture.fit());
let visited = -1;
on("find", "input", () => ((visited = -1), search()));
on("find", "keydown", ({ key, shiftKey }) => {
  const found = [...picture.matches];
  if (key !== "Enter" || !found.length) return;
  visited = (shiftKey ? Math.max(visited, 0) + found.length - 1 : visited + 1) % found.length;
  goTo(found[visited]);
});
for (const article of document.querySelectorAll("[data-vertex]")) {
  article.querySelector("a").addEventListener("click", (event) => (event.preventDefault(), reveal(VERTICES[article.dataset.vertex])));
}
refresh();
