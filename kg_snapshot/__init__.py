"""Turns tables of knowledge into snapshots."""
