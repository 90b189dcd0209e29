"""zasql beside Vanna, LangChain and LlamaIndex.

`__main__` asks and scores. Each of the `systems` answers in a `worker` process, which for a peer
runs in the peers' environment: those two modules, and `endpoint`, work without zasql.
"""
