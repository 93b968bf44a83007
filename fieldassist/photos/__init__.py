"""Reads photos, and ranks what they show."""
