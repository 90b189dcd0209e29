"""Engines, the read-only guard, the catalog, and results."""
