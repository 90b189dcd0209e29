"""A database's distinct text values, kept in its workspace to be found by spelling or meaning."""
