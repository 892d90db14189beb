"""A module for each command: its docstring is the help, `define` adds flags, `run` does the job."""
