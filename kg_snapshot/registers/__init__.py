"""Pesticide registers: their names for crops and targets, and the French export."""
