"""Entropy filtering and KG-weighted decoding."""
