"""Finds rules: `cones` harvests shapes of logic, `search` proposes equals, `discover` judges."""
