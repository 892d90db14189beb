"""Builds SERV and PicoRV32, and runs one program in Icarus on each source and each result.

Run: python benchmarks/processors.py [serv|picorv32]
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pythondata_cpu_picorv32
import pythondata_cpu_serv

import xopt

BENCH = Path(__file__).with_suffix("") / "bench.v"
SOURCES = {
    "serv": Path(pythondata_cpu_serv.data_location, "rtl", "serv_rf_top.v"),
    "picorv32": Path(pythondata_cpu_picorv32.data_location, "picorv32.v"),
}
LAST_TRANSFER = " 1020 1111 6765"


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def bus_trace(name: str, *design: str | Path) -> list[str]:
    with TemporaryDirectory() as folder:
        compiled = Path(folder, "bench")
        flags = ["-s", "bench", f"-D{name.upper()}", "-o", compiled]
        subprocess.run(["iverilog", *flags, BENCH, *design], check=True)
        return subprocess.check_output(["vvp", compiled], cwd=BENCH.parent, text=True).splitlines()


def measure(name: str, source: Path) -> bool:
    start = cpu_seconds()
    built = xopt.build(xopt.read_verilog(source, source.stem).to_package())
    seconds, report = cpu_seconds() - start, built.to_json()
    expected = bus_trace(name, "-y", source.parent, source)
    assert expected[-1].endswith(LAST_TRANSFER), "the source did not finish the program"
    with TemporaryDirectory() as folder:
        (result := Path(folder, "result.v")).write_text(built.verilog)
        same = bus_trace(name, result) == expected
    print(f"{name}: built in {seconds:.0f} CPU seconds")
    print("  rewrites: {proved} proved of {applied}".format_map(report["rewrites"]))
    print(f"  {built.proof.summary()}")
    verdict = "the same" if same else "NOT the same"
    print(f"  bus: {len(expected)} transfers in {expected[-1].split()[0]} cycles, {verdict}")
    return same and bool(built.proof) and not built.is_wrong


def main() -> None:
    results = [measure(name, SOURCES[name]) for name in sys.argv[1:] or SOURCES]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
