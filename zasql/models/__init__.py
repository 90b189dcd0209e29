"""Chat endpoints and their profiles, the embedded model, and embeddings."""
