"""Thin layers over the API."""
