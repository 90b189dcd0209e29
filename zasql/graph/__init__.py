"""The LangGraph state machine that routes a question between the agents."""
