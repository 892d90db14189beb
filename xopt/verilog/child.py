"""Runs Yosys commands, given as a JSON list of argument lists on standard input.

This file is a program of its own, because Yosys ends its process on any error.
"""

import json
import sys

from pyosys import libyosys

if __name__ == "__main__":
    design = libyosys.Design()
    for command in json.load(sys.stdin):
        libyosys.Pass.call(design, command)
