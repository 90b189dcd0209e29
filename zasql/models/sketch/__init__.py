"""The sketch model: a small encoder that points at tables and columns. It runs on numpy."""
