"""XLS IR: types, values, nodes and packages, and their text form."""
