"""Snapshots of the knowledge graph, and the Kùzu cache built from them."""
