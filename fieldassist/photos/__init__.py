"""Reads photos, and ranks what they show."""

MOST_PHOTOS = 8  # in one question
