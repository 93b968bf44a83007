"""Learns from labelled photos, with the pack's own vision tower and no torch."""
