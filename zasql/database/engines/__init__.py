"""One module for each engine: how to connect read-only, run, stop, and list what is there."""
