"""The optimizer: rules by topic, passes that are algorithms, and the pipeline of them."""
