// Draws vertices at their columns and rows. Only what is in view is drawn, with less detail from afar.
const BOX = { width: 150, height: 36, column: 190, row: 48, margin: 16 };

class GraphCanvas {
  constructor(canvas, onPick) {
    this.canvas = canvas;
    this.places = new Map();
    this.matches = new Set();
    this.selected = null;
    this.size = { x: 1, y: 1 };
    this.offset = { x: 0, y: 0 };
    this.zoom = 1;
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      dragged = 0;
    };
    canvas.onpointermove = (event) => {
      if (!event.buttons) return;
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      this.offset.x += event.movementX;
      this.offset.y += event.movementY;
      this.redraw();
    };
    canvas.onclick = (event) => dragged < 5 && onPick(this.vertexAt(event.offsetX, event.offsetY));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomAt(event.offsetX, event.offsetY, Math.exp(-Math.sign(event.deltaY) * 0.2));
    }, { passive: false });
    new ResizeObserver(() => this.fit()).observe(canvas);
  }

  // `places` maps each vertex to its column and row.
  show(places) {
    this.places = new Map();
    this.size = { x: 1, y: 1 };
    for (const [vertex, [column, row]] of places) {
      const place = { x: column * BOX.column, y: row * BOX.row };
      this.places.set(vertex, place);
      this.size.x = Math.max(this.size.x, place.x + BOX.width);
      this.size.y = Math.max(this.size.y, place.y + BOX.height);
    }
    this.fit();
  }

  fitting() {
    const room = (pixels, size) => Math.min(Math.max(pixels - 2 * BOX.margin, 1) / size, 1);
    return { x: room(this.canvas.clientWidth, this.size.x), y: room(this.canvas.clientHeight, this.size.y) };
  }

  // An axis stops shrinking once it fits, so that a long, thin graph still fills the view.
  scale() {
    const fitting = this.fitting();
    return { x: Math.max(this.zoom, fitting.x), y: Math.max(this.zoom, fitting.y) };
  }

  fit() {
    this.zoom = Math.min(...Object.values(this.fitting()));
    this.centre(this.size.x / 2, this.size.y / 2);
  }

  focus(vertex) {
    const place = this.places.get(vertex);
    if (!place || Math.min(...Object.values(this.fitting())) >= 0.8) return this.fit();
    this.zoom = Math.max(this.zoom, 0.9);
    this.centre(place.x + BOX.width / 2, place.y + BOX.height / 2);
  }

  centre(x, y) {
    const scale = this.scale();
    this.offset = { x: this.canvas.clientWidth / 2 - x * scale.x, y: this.canvas.clientHeight / 2 - y * scale.y };
    this.redraw();
  }

  zoomAt(x, y, factor) {
    const old = this.scale();
    this.zoom = Math.min(Math.max(this.zoom * factor, Math.min(...Object.values(this.fitting()))), 2);
    const scale = this.scale();
    this.offset = { x: x - ((x - this.offset.x) * scale.x) / old.x, y: y - ((y - this.offset.y) * scale.y) / old.y };
    this.redraw();
  }

  // Returns each vertex's rectangle on the screen.
  boxes() {
    const scale = this.scale();
    const width = Math.max(BOX.width * scale.x, 2), height = Math.max(BOX.height * scale.y, 2);
    const boxes = new Map();
    for (const [vertex, { x, y }] of this.places) {
      boxes.set(vertex, { x: x * scale.x + this.offset.x, y: y * scale.y + this.offset.y, width, height });
    }
    return boxes;
  }

  vertexAt(x, y) {
    const holds = (box) => x >= box.x - 1 && x <= box.x + box.width + 1 && y >= box.y - 1 && y <= box.y + box.height + 1;
    return [...this.boxes()].find(([, box]) => holds(box))?.[0] ?? null;
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { canvas } = this, pen = canvas.getContext("2d"), boxes = this.boxes();
    const width = canvas.clientWidth, height = canvas.clientHeight;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const isSeen = (box) => box.x < width && box.x + box.width > 0 && box.y < height && box.y + box.height > 0;
    const seen = [...boxes].filter(([, box]) => isSeen(box));
    const plain = [], critical = [], chosen = [];
    for (const [vertex, to] of boxes) {
      for (const operand of vertex.operands) {
        const from = boxes.get(operand);
        if (!from || from.x > width || to.x < 0) continue;
        if (vertex === this.selected || operand === this.selected) chosen.push([from, to]);
        else if (vertex.critical && operand.critical) critical.push([from, to]);
        else if (boxes.size < 500 || isSeen(from) || isSeen(to)) plain.push([from, to]);
      }
    }
    this.drawEdges(pen, plain, plain.length > 500 ? "#8b94a144" : "#8b94a1", 1);
    const standsOut = ([vertex]) => vertex.critical || vertex === this.selected || this.matches.has(vertex);
    seen.sort((x, y) => standsOut(x) - standsOut(y)); // from afar, later ones cover earlier ones
    for (const [vertex, box] of seen) this.drawVertex(pen, vertex, box);
    pen.globalCompositeOperation = seen[0]?.[1].height > 12 ? "destination-over" : "source-over";
    this.drawEdges(pen, chosen, "#2f7bf0", 2);
    this.drawEdges(pen, critical, DATA.critical, 2);
  }

  drawEdges(pen, edges, colour, thickness) {
    Object.assign(pen, { strokeStyle: colour, lineWidth: thickness });
    const stride = Math.ceil(edges.length / 4000); // more than that are a blur, and slow
    for (let i = 0; i < edges.length; i += stride) {
      const [from, to] = edges[i], bend = from.width / 4;
      const x = from.x + from.width, y = from.y + from.height / 2, end = to.y + to.height / 2;
      // An edge that skips a column arches, so as not to seem to join the vertices that it passes.
      const arch = to.x - x > from.width && Math.abs(end - y) < 2 * from.height ? (y <= end ? 1 : -1) * from.height : 0;
      pen.beginPath();
      pen.moveTo(x, y);
      pen.bezierCurveTo(x + bend, y - arch, to.x - bend, end - arch, to.x, end);
      pen.stroke();
    }
  }

  drawVertex(pen, vertex, { x, y, width, height }) {
    const outline = vertex === this.selected ? "#2f7bf0" : vertex.critical ? DATA.critical : null;
    pen.fillStyle = this.matches.has(vertex) ? "#ffc400" : DATA.colours[vertex.kind];
    pen.fillRect(x, y, width, height);
    if (outline || height > 4) {
      Object.assign(pen, { strokeStyle: outline ?? "#8b94a1", lineWidth: outline ? 2 : 1 });
      pen.strokeRect(x, y, width, height);
    }
    if (height < 11 || width < 28) return;
    const size = Math.max(Math.min(height / 3.2, width / 13), 9), room = Math.floor((width - 5) / (size * 0.61));
    const lines = height > 24 ? [vertex.name, vertex.caption] : [vertex.name];
    lines.forEach((line, i) => {
      Object.assign(pen, { font: `${i ? "" : "bold "}${size}px monospace`, fillStyle: "#1b1f24", textBaseline: "middle" });
      const text = line.length > room ? `${line.slice(0, room - 1)}…` : line;
      pen.fillText(text, x + 3, y + height / 2 + (i - (lines.length - 1) / 2) * size * 1.25);
    });
  }
}
