"""Learning rules from failures: assembles the Distiller, imports logs and reports on both."""
