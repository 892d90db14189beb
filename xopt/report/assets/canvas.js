// Draws vertices and the lanes of their wires. Only what is in view is drawn, with less detail from afar.
const BOX = { ...DATA.box, margin: 24, stub: 14 };
const ZOOM = { legible: 0.7, most: 2.5, step: 1.4, perPixel: 0.002, perPinchPixel: 0.01 };
const CHOSEN = "#2f7bf0";
const SMALL = 40; // vertices

class GraphCanvas {
  constructor(canvas, onPick) {
    Object.assign(this, { canvas, places: new Map(), bands: [], matches: new Set(), selected: null });
    Object.assign(this, { size: { x: 1, y: 1 }, offset: { x: 0, y: 0 }, zoom: 1, isMoved: false });
    this.followPointers(onPick);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      // A wheel reports pixels, lines or pages. A touchpad's pinch comes as a wheel with Ctrl.
      const travel = event.deltaY * [1, 33, canvas.clientHeight][event.deltaMode];
      this.zoomBy(Math.exp(-travel * (event.ctrlKey ? ZOOM.perPinchPixel : ZOOM.perPixel)), event.offsetX, event.offsetY);
    }, { passive: false });
    const keys = {
      "+": () => this.zoomBy(ZOOM.step), "=": () => this.zoomBy(ZOOM.step), "-": () => this.zoomBy(1 / ZOOM.step), 0: () => this.fit(),
      ArrowLeft: () => this.pan(60, 0), ArrowRight: () => this.pan(-60, 0), ArrowUp: () => this.pan(0, 60), ArrowDown: () => this.pan(0, -60),
      Escape: () => onPick(null),
    };
    canvas.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    new ResizeObserver(() => (this.isMoved ? this.redraw() : this.open())).observe(canvas);
  }

  // One pointer drags, and two pinch.
  followPointers(onPick) {
    const { canvas } = this, pointers = new Map(), at = (event) => ({ x: event.offsetX, y: event.offsetY });
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      dragged = pointers.size ? Infinity : 0;
      pointers.set(event.pointerId, at(event));
    });
    canvas.addEventListener("pointermove", (event) => {
      const old = pointers.get(event.pointerId), now = at(event);
      if (!old) return;
      pointers.set(event.pointerId, now);
      dragged += Math.hypot(now.x - old.x, now.y - old.y);
      const other = [...pointers.values()].find((it) => it !== now);
      const apart = (it) => Math.max(Math.hypot(it.x - other.x, it.y - other.y), 1);
      if (other) this.zoomBy(apart(now) / apart(old), other.x, other.y);
      else this.pan(now.x - old.x, now.y - old.y);
    });
    for (const type of ["pointerup", "pointercancel"]) canvas.addEventListener(type, (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("click", (event) => dragged < 5 && onPick(this.vertexAt(event.offsetX, event.offsetY)));
  }

  // `places` maps each vertex to its column, its height, and those of its lanes.
  show(places, { keepView = false } = {}) {
    const { canvas } = this, scale = this.scale();
    const x = (canvas.clientWidth / 2 - this.offset.x) / scale.x / this.size.x;
    const y = (canvas.clientHeight / 2 - this.offset.y) / scale.y / this.size.y;
    this.places = places;
    this.size = { x: 1, y: 1 };
    const ends = new Map();
    for (const [vertex, place] of places) {
      this.size.x = Math.max(this.size.x, place.column * BOX.pitch + BOX.width);
      this.size.y = place.lanes.reduce((most, it) => Math.max(most, it), Math.max(this.size.y, place.y + BOX.height / 2));
      if (vertex.graph.stageCount > 1) ends.set(vertex.stage, Math.max(ends.get(vertex.stage) ?? 0, place.column + 1));
    }
    this.bands = [...ends].sort(([one], [other]) => one - other);
    if (keepView && this.isMoved) this.centre(x * this.size.x, y * this.size.y);
    else this.open();
  }

  fitting() {
    const room = (pixels, size) => Math.min(Math.max(pixels - 2 * BOX.margin, 1) / size, 1);
    return { x: room(this.canvas.clientWidth, this.size.x), y: room(this.canvas.clientHeight, this.size.y) };
  }

  leastZoom() {
    return Math.min(...Object.values(this.fitting()));
  }

  // Once names are too small to read, an axis that fits stops shrinking, so that a long, thin graph still fills the view.
  scale() {
    const floor = (fitting) => Math.max(this.zoom, Math.min(fitting, ZOOM.legible));
    return { x: floor(this.fitting().x), y: floor(this.fitting().y) };
  }

  // A small graph opens with names that can be read, even if it then does not fit. A large one opens whole.
  open() {
    this.zoom = Math.max(this.leastZoom(), this.places.size > SMALL && !this.selected ? 0 : ZOOM.legible);
    this.isMoved = false;
    this.centreOn(this.places.has(this.selected) ? this.selected : [...this.places.keys()].at(-1));
  }

  fit() {
    this.zoom = this.leastZoom();
    this.isMoved = true;
    this.centre(this.size.x / 2, this.size.y / 2);
  }

  focus(vertex) {
    this.zoom = Math.max(this.zoom, ZOOM.legible);
    this.isMoved = true;
    this.centreOn(vertex);
  }

  centreOn(vertex) {
    const place = this.places.get(vertex) ?? { column: 0, y: 0 };
    this.centre(place.column * BOX.pitch + BOX.width / 2, place.y);
  }

  // Brings a point as near the middle as it can be, without empty space on one side while the other is cut off.
  centre(x, y) {
    const scale = this.scale();
    const offset = (pixels, size, at) =>
      size <= pixels - 2 * BOX.margin + 1 ? (pixels - size) / 2 : Math.min(Math.max(pixels / 2 - at, pixels - size - BOX.margin), BOX.margin);
    this.offset.x = offset(this.canvas.clientWidth, this.size.x * scale.x, x * scale.x);
    this.offset.y = offset(this.canvas.clientHeight, this.size.y * scale.y, y * scale.y);
    this.redraw();
  }

  pan(x, y) {
    this.offset = { x: this.offset.x + x, y: this.offset.y + y };
    this.isMoved = true;
    this.redraw();
  }

  zoomBy(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const old = this.scale();
    this.zoom = Math.min(Math.max(this.zoom * factor, Math.min(this.leastZoom(), this.zoom, 0.5)), ZOOM.most);
    const scale = this.scale();
    this.pan((x - this.offset.x) * (1 - scale.x / old.x), (y - this.offset.y) * (1 - scale.y / old.y));
  }

  // Returns each vertex's rectangle on the screen.
  boxes() {
    const scale = this.scale(), { offset } = this;
    const width = Math.max(BOX.width * scale.x, 2), height = Math.max(BOX.height * scale.y, 2);
    const box = ({ column, y }) => ({ x: column * BOX.pitch * scale.x + offset.x, y: y * scale.y + offset.y - height / 2, width, height });
    return new Map([...this.places].map(([vertex, place]) => [vertex, box(place)]));
  }

  vertexAt(x, y) {
    const holds = (box) => x >= box.x - 1 && x <= box.x + box.width + 1 && y >= box.y - 1 && y <= box.y + box.height + 1;
    return [...this.boxes()].find(([, box]) => holds(box))?.[0] ?? null;
  }

  redraw() {
    byId("zoom").value = `${Math.max(Math.round(this.zoom * 100), 1)}%`;
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { canvas } = this, pen = canvas.getContext("2d");
    const width = canvas.clientWidth, height = canvas.clientHeight;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.drawWires(pen);
    const standsOut = ([vertex]) => vertex.critical || vertex === this.selected || this.matches.has(vertex);
    const seen = [...this.boxes()].filter(([, box]) => box.x < width && box.x + box.width > 0 && box.y < height && box.y + box.height > 0);
    seen.sort((x, y) => standsOut(x) - standsOut(y)); // from afar, later ones cover earlier ones
    for (const [vertex, box] of seen) this.drawVertex(pen, vertex, box);
    this.drawStages(pen);
  }

  // A dashed line stands for the registers between two stages.
  drawStages(pen) {
    const { color, backgroundColor } = getComputedStyle(this.canvas), { clientWidth, clientHeight } = this.canvas;
    if (!this.bands.length) return;
    pen.fillStyle = backgroundColor;
    pen.fillRect(0, 0, clientWidth, 20);
    Object.assign(pen, { font: "12px sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: color, strokeStyle: color, lineWidth: 1 });
    pen.setLineDash([6, 4]);
    let left = 0, first = 0;
    for (const [stage, end] of this.bands) {
      const isLast = stage === this.bands.at(-1)[0], label = stageRange(first, stage);
      const right = isLast ? Infinity : (end * BOX.pitch - (BOX.pitch - BOX.width) / 2) * this.scale().x + this.offset.x;
      const from = Math.max(left, 0), to = Math.min(right, clientWidth);
      if (to - from > pen.measureText(label).width) pen.fillText(label, (from + to) / 2, 11);
      if (!isLast) pen.stroke(new Path2D(`M${right} 0V${clientHeight}`));
      [left, first] = [right, stage + 1];
    }
  }

  // A wire bends only between columns, and crosses a column only in its own lane.
  drawWires(pen) {
    const scale = this.scale(), { offset, places } = this;
    const firstSeen = -offset.x / scale.x / BOX.pitch - 1, lastSeen = firstSeen + this.canvas.clientWidth / scale.x / BOX.pitch + 2;
    const X = (x) => x * scale.x + offset.x, Y = (y) => y * scale.y + offset.y;
    const heightIn = (place, column) => (column === place.column ? place.y : place.lanes[column - place.column - 1]);
    const bend = (column, from, to) => {
      const right = X(column * BOX.pitch), left = X((column - 1) * BOX.pitch + BOX.width), middle = (left + right) / 2;
      pen.moveTo(left, Y(from));
      pen.bezierCurveTo(middle, Y(from), middle, Y(to), right, Y(to));
    };
    const trunk = (place, until) => {
      for (let column = Math.max(place.column + 1, Math.floor(firstSeen)); column <= Math.min(until, lastSeen); column++) {
        bend(column, heightIn(place, column - 1), heightIn(place, column));
        pen.lineTo(X(column * BOX.pitch + BOX.width), Y(heightIn(place, column)));
      }
    };
    const stub = (x, y, length) => {
      pen.moveTo(X(x), Y(y));
      for (const rise of [0, -3, 3]) pen.lineTo(X(x + length), Y(y + rise));
    };
    const stroke = (colour, thickness, isWanted) => {
      Object.assign(pen, { strokeStyle: colour, lineWidth: thickness });
      const reach = new Map();
      for (const [vertex, to] of places) {
        if (!vertex.operands.some((it) => isWanted(it, vertex))) continue;
        const pins = vertex.operands.filter((it) => places.has(it)).map((it) => [it, heightIn(places.get(it), to.column - 1)]);
        pen.beginPath();
        pins.sort((x, y) => (x[1] ?? 0) - (y[1] ?? 0)).forEach(([operand, height], i) => {
          if (!isWanted(operand, vertex)) return;
          const from = places.get(operand), pin = to.y + ((i + 1) / (pins.length + 1) - 0.5) * BOX.height;
          if (height === undefined) { // too long a wire to have lanes
            stub(from.column * BOX.pitch + BOX.width, from.y, BOX.stub);
            return stub(to.column * BOX.pitch, pin, -BOX.stub);
          }
          reach.set(from, Math.max(reach.get(from) ?? 0, to.column - 1));
          if (to.column >= firstSeen && to.column <= lastSeen) bend(to.column, height, pin);
        });
        pen.stroke();
      }
      for (const [place, until] of reach) {
        pen.beginPath();
        trunk(place, until);
        pen.stroke();
      }
    };
    // From far above a large graph, all of its wires would be a slow blur.
    if (places.size < 3000 || this.zoom > 0.2) stroke(this.zoom < 0.3 ? "#8b94a166" : "#8b94a1", 1, () => true);
    stroke(DATA.critical, 2, (operand, vertex) => vertex.criticalOperand === operand);
    stroke(CHOSEN, 2, (operand, vertex) => operand === this.selected || vertex === this.selected);
  }

  drawVertex(pen, vertex, { x, y, width, height }) {
    const outline = vertex === this.selected ? CHOSEN : vertex.critical ? DATA.critical : null;
    pen.fillStyle = this.matches.has(vertex) ? "#ffc400" : DATA.colours[vertex.kind];
    pen.fillRect(x, y, width, height);
    if (outline || height > 4) {
      Object.assign(pen, { strokeStyle: outline ?? "#8b94a1", lineWidth: outline === CHOSEN ? 3 : outline ? 2 : 1 });
      pen.strokeRect(x, y, width, height);
    }
    if (height < 11 || width < 28) return;
    const size = Math.max(Math.min(height / 3.2, width / 14), 9), room = Math.floor((width - 6) / (size * 0.61));
    const time = vertex.ready && vertex.kind !== "input" && room > 12 ? ` ${vertex.ready} ps` : "";
    const cut = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
    const lines = [cut(vertex.name, room), cut(vertex.caption, room - time.length).padEnd(room - time.length) + time].slice(0, height > 22 ? 2 : 1);
    lines.forEach((line, i) => {
      Object.assign(pen, { font: `${i ? "" : "bold "}${size}px monospace`, fillStyle: "#1b1f24", textBaseline: "middle" });
      pen.fillText(line, x + 3, y + height / 2 + (i - (lines.length - 1) / 2) * size * 1.25);
    });
  }
}
