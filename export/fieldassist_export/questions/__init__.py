"""Training data and training for the question classifier."""
