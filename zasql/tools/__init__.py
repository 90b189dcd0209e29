"""What an agent may do. No tool knows who calls it."""
