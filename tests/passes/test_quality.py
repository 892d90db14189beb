"""A few small designs keep their area and depth after Yosys, over XLS's."""

import pytest
from support import CORPUS, needs

import xopt

# Each limit is a tenth above the measured figure, which is the noise of synthesis.
LIMITS = {
    "more-designs/enc_8b10b": (0.80, 0.55),
    "more-designs/noc_router": (0.81, 0.92),
    "more-designs/leb128": (1.00, 0.90),
    "more-designs/rgb_to_ycbcr": (0.52, 0.70),
    "designs/onehot_alu": (0.60, 1.10),
}


@needs("yosys")
@pytest.mark.parametrize("name", LIMITS)
def test_the_hardware_stays_small(name):
    result = xopt.optimize(xopt.load(CORPUS / name / "input.ir"), prove=False)
    ours = xopt.synthesize(xopt.to_verilog(result.package))
    theirs = xopt.synthesize((CORPUS / name / "xls.v").read_text())
    area, depth = LIMITS[name]
    assert ours.area <= area * theirs.area and ours.depth <= depth * theirs.depth
