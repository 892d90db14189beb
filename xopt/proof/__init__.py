"""The trusted code: the kernel, what it checks, and how it asks Z3. Start at `kernel.py`."""
