"""What zasql keeps about each database."""
