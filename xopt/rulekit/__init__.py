"""What it takes to write a rule: loading it, proving it, and saying what a wrong one lacks."""
