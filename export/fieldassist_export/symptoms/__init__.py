"""Tunes the sentence encoder to match descriptions of symptoms with the recorded signs."""
