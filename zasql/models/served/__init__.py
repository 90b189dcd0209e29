"""Models that something other than zasql runs, reached through LangChain."""
