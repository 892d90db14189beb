"""list the built-in rules, prove them or your own, or find new ones"""

from argparse import ArgumentParser, Namespace
from collections import Counter

from xopt import files
from xopt.cli import flags, parallel
from xopt.cli.output import Exit, as_json, main_output, say, write
from xopt.errors import XoptError
from xopt.workers import map_in_parallel


def define(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, dest="action", metavar="list|verify|discover")
    text = "show each rule's pattern and reason"
    listing = actions.add_parser("list", help=text, description=text, allow_abbrev=False)
    text = "prove each rule over a sweep of widths and arities"
    verifying = actions.add_parser("verify", help=text, description=text, allow_abbrev=False)
    for each in (listing, verifying):
        text = "a Python file or an installed rule set (default: the built-in rules)"
        each.add_argument("sources", nargs="*", metavar="FILE.py", help=text)
        flags.report(each)
    listing.add_argument("--markdown", action="store_true", help="write tables in Markdown")
    flags.output(listing)
    add = verifying.add_argument
    add("--only", action="append", metavar="NAME", help="verify only this rule")
    text = "default: 0 to 33, and those around 64, 128 and each number in the rule's code"
    add("--widths", type=_counts, metavar="A,B", help=text)
    text = "about how many instances to prove at a width (default: 8)"
    add("--samples", type=flags.count, default=8, metavar="N", help=text)
    add("-v", "--verbose", action="store_true", help="print every instance")
    parallel.define(verifying)
    text = "find and prove rules that would improve these designs, and write them as a rule file"
    finding = actions.add_parser("discover", help=text, description=text, allow_abbrev=False)
    finding.add_argument("sources", nargs="+", metavar="DESIGN.ir")
    text = "search this many shapes of logic, the largest first (default: 300)"
    finding.add_argument("--cones", type=flags.count, default=300, metavar="N", help=text)
    for define_flags in (flags.output, flags.report, flags.target, parallel.define):
        define_flags(finding)


def _counts(text: str) -> list[int]:
    return [flags.count(it) for it in text.split(",")]


def run(args: Namespace) -> Exit:
    return {"list": _list, "verify": _verify, "discover": _discover}[args.action](args)


def _discover(args: Namespace) -> Exit:
    from xopt.rulekit.discovery.discover import discover, rule_file

    designs = {files.display_name(name): files.read_text(name) for name in args.sources}
    found = discover(designs, args.target, args.cones, args.workers)
    report = {"rules": [it.to_json() for it in found]}
    write(main_output(args, rule_file(found)), (args.json, as_json(report)))
    say(f"found and proved {len(found)} rule{'s' * (len(found) != 1)}")
    return Exit.OK


def _list(args: Namespace) -> Exit:
    from xopt.rulekit import catalogue, loading

    listed = [it for name in args.sources for it in catalogue.entries(loading.load(name), name)]
    listed = listed or list(catalogue.built_in_entries())
    markdown = catalogue.as_markdown(listed, is_built_in=not args.sources)
    report = {"rules": [entry._asdict() for entry in listed]}
    text = markdown if args.markdown else catalogue.as_text(listed)
    write(main_output(args, text), (args.json, as_json(report)))
    if not args.sources and (installed := loading.installed()):
        say(f"installed rule sets, for --rules: {', '.join(installed)}")
    return Exit.OK


def _verify(args: Namespace) -> Exit:
    from xopt.rulekit.loading import Source
    from xopt.rulekit.tasks import perform, tasks
    from xopt.rulekit.widths import WIDEST

    if not args.samples or max(args.widths or [0]) > WIDEST:
        raise XoptError(f"--samples is at least 1, and --widths are at most {WIDEST}")
    named = list(tasks([Source.find(it) for it in args.sources], args.widths, args.samples))
    for missing in (it for it in args.only or () if it not in dict(named)):
        raise XoptError(f"there is no rule `{missing}`")
    chosen = [task for name, task in named if not args.only or name in args.only]
    results = []
    for result in map_in_parallel(args.workers, perform, chosen):
        results.append(result)
        cases = (f"  {it.status}: {it.text}" for it in result.cases if args.verbose)
        if str(args.json) != "-":
            print(result, *cases, sep="\n", flush=True)
    write((args.json, as_json({"rules": [it.to_json() for it in results]})))
    counts = Counter(result.status for result in results)
    say(", ".join(f"{count} {status}" for status, count in counts.items()))
    if counts["error"]:
        return Exit.BAD_INPUT
    if counts["refuted"] or counts["never fires"]:
        return Exit.FALSE
    return Exit.UNDECIDED if counts["unknown"] else Exit.OK
