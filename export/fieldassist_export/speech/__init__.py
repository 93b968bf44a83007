"""Exports Whisper, and holds it to PyTorch on recorded questions."""
