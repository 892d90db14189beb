"""Between MLIR and the graph of tensor ops, through upstream's Python bindings."""
