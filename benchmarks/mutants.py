"""How many wrong mutants of the built-in rules the kernel stops. It must be all of them.

Run: python benchmarks/mutants.py
"""

import sys
from collections import Counter

from xopt.fuzzing.mutants import designs, fate, mutants
from xopt.proof.answers import Answers
from xopt.rules import built_in


def main() -> int:
    fates: Counter[str] = Counter()
    for rule in built_in():
        answers = Answers()
        roots = designs(rule, answers)
        for mutant in mutants(rule):
            fates[found := fate(mutant, roots + designs(mutant, answers), answers)] += 1
            if found == "escaped":
                print(f"escaped:\n{mutant.reason}\n")
    wrong = fates["stopped"] + fates["escaped"]
    print(f"{len(built_in())} rules, {fates.total()} mutants, {wrong} seen to be wrong")
    print(f"the kernel stopped {fates['stopped']} of {wrong}")
    return bool(fates["escaped"])


if __name__ == "__main__":
    sys.exit(main())
