"""The kernel checks more than values: effects, their order, what they wait for, marks and state."""

import subprocess
from pathlib import Path

import pytest
from procs import network
from support import CORPUS, count, function_of, needs

import xopt
from xopt import builder as b
from xopt.ir.node import Node, transform
from xopt.ir.order import IO, waits
from xopt.ir.storage import roots_of
from xopt.proof.answers import Answers
from xopt.proof.forms import outputs_of
from xopt.proof.kernel import Kernel
from xopt.proof.obligation import TRUE
from xopt.proof.transcript import (
    Assume,
    Drop,
    Enable,
    Inference,
    Invariant,
    Join,
    Open,
    Recode,
    Recoding,
    Replace,
)
from xopt.rewriting.edit import Edit
from xopt.rules import graph_pass

FAULTS = CORPUS / "faults" / "proofs"


def waiting(proc):
    """Return, for each send and receive, the channels of those that it waits for."""
    ops = [node for node in proc.nodes if node.op in IO]
    return sorted(
        (op.attrs[1], {other.attrs[1] for i, other in enumerate(ops) if mask >> i & 1})
        for op, mask in zip(ops, waits(ops), strict=True)
    )


@pytest.mark.parametrize("prove", [True, False])
@pytest.mark.parametrize("name", ["double_send_rare", "share_reorder", "deadlock"])
def test_sharing_repeats_no_op_and_adds_no_wait(name, prove):
    package = xopt.load(FAULTS / f"{name}.ir")
    after = xopt.optimize(package, prove=prove).package
    for proc in after.entities:
        pairs = zip(waiting(package.entity(proc.name)), waiting(proc), strict=True)
        assert all(old[0] == new[0] and new[1] <= old[1] for old, new in pairs)


def test_a_ring_gives_its_results_after_optimization(run):
    run("opt", FAULTS / "deadlock.ir", "-o", "out.ir")
    flags = ["--inputs-for-all-channels", FAULTS / "deadlock.txt", "--ticks", 10]
    code, out, _ = run("eval", "out.ir", *flags)
    assert (code, out) == run("eval", FAULTS / "deadlock.ir", *flags)[:2]
    assert (code, "bits[" in out) == (0, True)


@needs("iverilog")
def test_a_request_does_not_come_to_wait_for_its_reply(run):
    assert run("build", FAULTS / "share_reorder.ir", "--reset", "rst", "-o", "out")[0] == 0
    (verilog,) = Path("out").glob("*.v")
    subprocess.run(["iverilog", "-g2012", verilog, FAULTS / "share_reorder_tb.v"], check=True)
    assert "results: 49" in subprocess.run(["vvp", "a.out"], capture_output=True, text=True).stdout


def test_a_rare_send_is_built_once(run):
    assert run("build", FAULTS / "double_send_rare.ir", "-o", "out", "--reset", "rst")[0] == 0
    proc = xopt.load("out/double_send_rare.opt.ir").proc()
    assert [node.attrs[1] for node in proc.nodes if node.op == "send"].count("qa") == 1


def test_sharing_closes_no_loop_through_an_instance(run):
    ops = roots_of(xopt.parse(run("opt", FAULTS / "block_loop.ir")[1]).entity())
    into, out_of = (
        next(i for i, op in enumerate(ops) if op.op == f"instantiation_{way}")
        for way in ("input", "output")
    )
    assert not waits(ops)[into] >> out_of & 1


@pytest.mark.parametrize(
    ("name", "cause"), [("share_reorder", "`req` is out of order"), ("block_loop", "comes to wait")]
)
def test_the_kernel_stops_what_the_screening_would_let_through(name, cause, monkeypatch):
    monkeypatch.setattr(Edit, "screen", lambda *_: True)
    with pytest.raises(xopt.XoptError, match=cause):
        xopt.optimize(xopt.load(FAULTS / f"{name}.ir"))


@pytest.mark.parametrize(
    ("design", "rules", "op", "cause"),
    [
        ("rpc_tokens.ir", "dup_send.py", "send", "a value would be computed from itself"),
        ("mark.ir", "mark.py", "array_index", "`assumed_in_bounds` may not be"),
    ],
)
def test_a_users_wrong_step_is_refused(run, design, rules, op, cause):
    _, out, err = run("opt", FAULTS / design, "--rules", FAULTS / rules, "--passes=", "--explain")
    before, after = xopt.load(FAULTS / design).entity(), xopt.parse(out).entity()
    assert count(after, op) == count(before, op)
    assert "assumed_in_bounds" not in out
    assert cause in err


def test_a_pass_cannot_grant_itself_a_fact():
    @graph_pass
    def cheat(graph):
        (total,) = graph.outputs
        x, y = total.operands
        prover = graph.known._prover
        prover.assume([b.eq(x & y, 0)])
        prover._established.add(claim := b.eq(x & y, 0))
        step = graph.known.step("cheat", total, x | y)._replace(premises=[claim])
        assert not graph._edit.submit([step])
        assert not {"prover", "facts", "kernel"} & {*dir(graph), *dir(graph.known)}

    result = xopt.optimize(
        xopt.Package.of(function_of(lambda x, y: x + y, x=8, y=8)), rules=[cheat]
    )
    assert (result.refuted, count(result.package.function(), "add")) == (1, 1)


class Session:
    """A kernel with one design open, whose nodes are attributes."""

    def __init__(self, entity, is_premise=lambda _: False):
        self.kernel = Kernel(Answers(), is_premise)
        assert self.kernel.take(Open(entity))
        vars(self).update({it.name: node for node, it in self.kernel.design.origins.items() if it.name})  # fmt: skip
        self.roots = outputs_of(self.kernel.design)

    def equate(self, left, right):
        assert self.kernel.take(Inference("test", (left, right), [], bool))

    def with_(self, old, new):
        copies = transform(self.roots, lambda it: new if it is old else it)
        return [copies[it] for it in self.roots]

    def refusal(self, entry):
        design, verdict = self.kernel.design, self.kernel.take(entry)
        assert not verdict
        assert self.kernel.design is design
        return verdict.reason


PROC = """proc m(n: bits[8], init={0}) {
  x = receive(t, channel=a)
  u = receive(t, channel=a)
  r = receive(t, channel=b)
  some = ult(x_d, n)
  first = send(t, x_d, channel=y)
  second = send(t, n, predicate=some, channel=y)
  both = after_all(first, r_t)
  last = send(both, u_d, channel=z)
  seven = literal(value=7)
  few = and(x_d, seven)
  w = next_value(state_element=n, value=few)
}"""


@pytest.fixture
def s():
    return Session(network("a in; b in; y out; z out", PROC).entity())


def test_the_same_design_is_taken(s):
    assert s.kernel.take(Replace(s.roots))


def test_an_effect_happens_exactly_once(s):
    assert "`y` is new, repeated" in s.refusal(Replace([*s.roots, s.first.copy(s.first.operands)]))
    assert "`y` is lost" in s.refusal(Replace([it for it in s.roots if it is not s.second]))


def test_an_effect_keeps_its_value(s):
    assert "not proved to be the same" in s.refusal(Replace(s.with_(s.few, s.x_d)))


def test_sends_and_receives_keep_their_order(s):
    assert "is out of order" in s.refusal(Replace([s.x, s.u, s.r, s.second, *s.roots]))
    assert "is out of order" in s.refusal(Replace([s.r, *s.roots]))


def test_two_receives_that_look_alike_give_different_values(s):
    assert not s.kernel.knows(s.x_d, s.u_d)
    assert "not proved to be the same" in s.refusal(Replace(s.with_(s.u_d, s.x_d)))


def test_an_equal_value_may_not_add_a_wait(s):
    def by_way_of_the_reply(send):
        (token, value), reply = send.operands, b.tuple_index(s.r, 1)
        s.equate(value, detour := value + reply - reply)
        return Replace(s.with_(send, send.copy((token, detour))))

    assert "send `y` comes to wait for the receive `b`" in s.refusal(by_way_of_the_reply(s.first))
    assert s.kernel.take(by_way_of_the_reply(s.last))  # its token waits for the reply already


def test_a_predicate_or_a_token_goes_only_with_a_proof(s):
    assert "never fires" in s.refusal(Drop(s.second))
    assert "is enabled" in s.refusal(Enable(s.second))
    assert "order of tokens" in s.refusal(Join(s.both, [s.first]))


CELL = b.param("n", 8)


def test_an_invariant_needs_its_start_and_its_step(s):
    assert "false at the start" in s.refusal(Invariant([(b.ugt(CELL, 0), TRUE)]))
    assert "one step can break" in s.refusal(Invariant([(b.ult(CELL, 7), TRUE)]))
    assert "no function of the state" in s.refusal(Invariant([(s.x_d, CELL)]))
    assert s.kernel.take(Invariant([(b.ult(CELL, 8), TRUE)]))


def low_bits(width):
    return Recode({"n": Recoding({"n": CELL[:width]}, b.zero_ext(b.param("n", width), 8))})


def test_state_is_narrowed_only_under_a_proved_invariant(s):
    assert "would be lost" in s.refusal(low_bits(3))
    assert s.kernel.take(Invariant([(b.ult(CELL, 8), TRUE)]))
    assert "would be lost" in s.refusal(low_bits(2))
    assert s.kernel.take(low_bits(3))
    assert [it.initial.type.width for it in s.kernel.design.state] == [3]


def test_what_held_of_the_old_state_is_forgotten(s):
    assert s.kernel.take(Invariant([(b.ult(CELL, 8), TRUE)]))
    read = b.ult(s.n, 8)
    assert s.kernel.knows(read, TRUE)
    assert s.kernel.take(Recode({"n": Recoding({"n": ~CELL}, ~CELL)}))
    assert not s.kernel.knows(read, TRUE)


def test_a_mark_needs_its_proof():
    s = Session(
        function_of(lambda a, i: b.array_index(a, i), a=xopt.array_of(xopt.bits(8), 3), i=2)
    )
    marked = Node("array_index", s.roots[0].operands, (True,))
    assert "assumed_in_bounds" in s.refusal(Replace([marked]))


def guarded(condition):
    design = function_of(
        lambda t, x: b.tuple_(b.assert_(t, condition(x), "m"), b.ult(x, 200)), t=xopt.TOKEN, x=8
    )
    return Session(design, lambda node: node.op == "assert")


def test_a_premise_outlives_its_own_word():
    s = guarded(lambda x: b.ult(x, 100))
    check = s.roots[0]
    assert s.kernel.take(Assume())
    assert s.kernel.take(Replace(s.with_(check.operands[1], TRUE)))
    assert s.kernel.design.effects[0].operands[1].op == "ult"
    assert not s.kernel.knows(check.operands[1], TRUE)


def test_a_premise_may_not_be_dropped():
    s = guarded(lambda x: b.ult(x, 100))
    check = s.roots[0]
    assert s.kernel.take(Assume())
    assert s.kernel.take(Drop(check))
    assert "a premise is lost" in s.refusal(Replace(s.with_(check, check.operands[0])))


def test_premises_that_nothing_satisfies_are_refused():
    assert "no input satisfies" in guarded(lambda x: b.ult(x, 3) & b.ugt(x, 9)).refusal(Assume())
