"""From what is asked to evidence, and from evidence to checked sentences."""
