"""What ops mean on single elements, three times over: numbers, circuits and Z3 terms."""
