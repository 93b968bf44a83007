"""Exports SigLIP, whose vision tower reads photos and whose text tower names what has none."""
