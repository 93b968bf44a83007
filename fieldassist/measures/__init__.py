"""Numbers, units, rates and periods as labels and people write them. Exact, and strict: nothing is guessed."""
