// The Verilog, with numbered lines. It is written out when it is first asked for.
function listVerilog(marked = 0) {
  const digits = String(DATA.verilog.length).length;
  const lines = DATA.verilog.map((text, i) => `${String(i + 1).padStart(digits)}  ${text}\n`);
  const mark = marked ? [element("mark", { id: "line" }, lines[marked - 1])] : [];
  byId("listing").replaceChildren(lines.slice(0, Math.max(marked - 1, 0)).join(""), ...mark, lines.slice(marked).join(""));
}

function showVerilog(line) {
  listVerilog(line);
  byId("file").open = true;
  byId("line").scrollIntoView({ block: "center" });
  byId("listing").scrollLeft = 0;
}

byId("file").addEventListener("toggle", () => byId("listing").hasChildNodes() || listVerilog());
