"""Trains the sketch model. Only this package needs torch."""
