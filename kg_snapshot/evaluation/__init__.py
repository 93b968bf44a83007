"""Scores a pack and a snapshot on questions with expected answers."""
