"""XLS IR: types, values, nodes and packages, and how they print."""
