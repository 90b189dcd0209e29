"""Templates and the core rules, as readable files."""
