"""The timing engine: what a design costs, and when each of its bits is ready and is needed."""
