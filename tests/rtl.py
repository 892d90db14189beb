"""Random Verilog, and what Icarus makes of a module, to hold the reader against."""

import subprocess
from random import Random

import xopt

BINARY = "+ - * & | ^ ~^ << >> <<< >>> < <= > >= == != && ||".split()  # noqa: SIM905
UNARY = "- ~ ! & | ^ ~& ~| ~^ $signed $unsigned".split()  # noqa: SIM905


class RandomModule:
    """Only the `assign` lines can give `x`: on one in an `if`, a simulator and hardware differ."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.widths, self.ports, self.body = {}, ["input clk", "input rst"], []
        for i in range(5):
            self.declare("input", f"i{i}")
        registers = [self.declare("output reg", f"r{i}") for i in range(3)]
        first = self.random.choice([0, 2])
        self.body += [f"reg [5:0] m [{first}:{first + 3}];", "integer k;"]
        self.word = f"m[{first} + {{i0, i1}} % 4]"
        self.body.append(f"initial for (k = 0; k < 4; k = k + 1) m[{first} + k] = 3 * k;")
        for i in range(3):
            default, name = self.expression(2), self.declare("output reg", f"c{i}")
            width = self.widths.pop(name)
            self.body.append(
                f"always @* begin {name} = i0 ^ {default}; {self.statement({name: width}, '=', 3)} end"
            )
            self.widths[name] = width
        resets = " ".join(f"{it} <= {self.literal()};" for it in registers)
        steps = " ".join(
            self.statement({it: self.widths[it] for it in registers}, "<=", 3) for _ in range(2)
        )
        store = f"if ({self.expression(1)}) m[{self.index('i2')}]{self.random.choice(['', '[4:2]'])} <= {self.expression(1)};"
        self.body.append(
            f"always @(posedge clk) if (rst) begin {resets} end else begin {steps} {store} end"
        )
        for i in range(8):
            value = self.expression(3, may_be_x=True)
            self.body.append(f"assign {self.declare('output', f'w{i}')} = {value};")
            del self.widths[f"w{i}"]

    def __str__(self):
        return "\n".join([f"module dut({', '.join(self.ports)});", *self.body, "endmodule\n"])

    def declare(self, kind, name):
        self.widths[name] = width = self.random.choice([1, 2, 3, 4, 7, 8, 13, 33])
        self.ports.append(f"{kind} {self.random.choice(['', 'signed '])}[{width - 1}:0] {name}")
        return name

    def literal(self):
        width = self.random.choice([1, 2, 3, 5, 9])
        return f"{width}'{self.random.choice(['', 's'])}d{self.random.getrandbits(width)}"

    def bits_of(self, name, width):
        low = self.random.randrange(width)
        return f"{name}[{self.random.randrange(low, width)}:{low}]"

    def index(self, name):
        """Without the braces, Icarus 11 takes all the bits of a signed name as signed."""
        return f"{{{name}[0 +: {min(self.widths[name], 3)}]}}"

    def expression(self, depth, may_be_x=False):
        pick = self.random.choice
        name, other = pick([*self.widths]), pick([*self.widths])
        if not depth:
            return pick(
                [
                    name,
                    name,
                    self.literal(),
                    f"{{{self.bits_of(name, self.widths[name])}}}",
                    self.word,
                ]
            )
        x, y, z = (self.expression(self.random.randrange(depth), may_be_x) for _ in range(3))
        forms = [f"({x} {pick(BINARY)} {y})"] * 5 + [f"({pick(UNARY)}({x}))"] * 2
        forms += [f"({x} ? {y} : {z})", f"{{{x}, {y}}}", f"{{2{{{x}}}}}"]
        if may_be_x:
            index = f"{pick(['', '$signed'])}({self.index(other)})"
            forms += [f"({name} {pick('/%')} {other})", f"{name}[{index}]", f"m[{index}]"]
            forms += [
                f"{name}[{index} {pick('+-')}: {min(self.widths[name], 2)}]",
                f"{{$signed({self.index(name)}) ** {index}}}",
            ]
        return pick(forms)

    def statement(self, targets, assign, depth):
        name, width = self.random.choice([*targets.items()])
        kind = (
            self.random.choice(["if", "else", "case", "casez", "block", "set"]) if depth else "set"
        )
        if kind == "set":
            index = self.index("i4")
            target = self.random.choice([name, name, self.bits_of(name, width), f"{name}[{index}]"])
            return f"{target} {assign} {self.expression(2)};"
        x, y, z = (f"begin {self.statement(targets, assign, depth - 1)} end" for _ in range(3))
        if kind == "block":
            return f"{x} {y}"
        if kind in ("if", "else"):
            return f"if ({self.expression(1)}) {x}" + f" else {y}" * (kind == "else")
        labels = [
            "3'b" + "".join(self.random.choices("01?" if kind == "casez" else "01", k=3))
            for _ in range(4)
        ]
        last = self.random.choice(["default", labels[3]])
        return f"{kind} ({{i1[0], i2[0], i3[0]}}) {labels[0]}, {labels[1]}: {x} {labels[2]}: {y} {last}: {z} endcase"


def differences_from_icarus(path, cycles=40):
    """Run a module and its block on the same inputs. Return each output bit that is not `x`, and differs."""
    package = xopt.read_verilog(path).to_package()
    inputs, outputs = (xopt.boundary(package, it) for it in ("in", "out"))
    stimulus = xopt.random_inputs(package, cycles)
    if "rst" in inputs:
        stimulus["rst"] = [xopt.Value(xopt.bits(1), int(i % 17 == 0)) for i in range(cycles)]
    lines = ["module bench; reg clk = 0;"]
    lines += [f"reg [{it.width - 1}:0] {name};" for name, it in inputs.items()]
    lines += [f"wire [{it.width - 1}:0] {name};" for name, it in outputs.items()]
    pins = ", ".join(f".{it.name}({it.name})" for it in package.block().ports)
    lines += [f"{package.name} dut({pins});", "initial begin"]
    for cycle in range(cycles):
        lines += [
            "#1;",
            *(
                f"{name} = {it[cycle].type.width}'d{it[cycle].bits};"
                for name, it in stimulus.items()
            ),
        ]
        lines.append(
            f'#1 $display("{"%b " * len(outputs)}", {", ".join(outputs)}); clk = 1; #1 clk = 0;'
        )
    bench = path.with_name("bench.v")
    bench.write_text("\n".join([*lines, "end endmodule\n"]))
    subprocess.run(["iverilog", "-o", bench.with_suffix(""), bench, path], check=True)
    printed = subprocess.check_output(["vvp", bench.with_suffix("")], text=True).splitlines()
    run = xopt.evaluate_block(package, stimulus, cycles)
    assert len(printed) == cycles
    return [
        (cycle, name, theirs, ours)
        for cycle, line in enumerate(printed)
        for name, theirs in zip(outputs, line.split(), strict=True)
        for ours in [f"{run.outputs[name][cycle].bits:0{len(theirs)}b}"]
        if cycle and any(x != y and x in "01" for x, y in zip(theirs, ours, strict=True))
    ]
