"""The Schema agent, the Generator and the Verifier."""
