"""The trusted base: the SMT encoding, the solver, and the kernel that applies proven steps."""
