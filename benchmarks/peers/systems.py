"""Each system, set up as its documentation says. Where we depart from that, it is to help it."""

import tempfile
import time
from collections.abc import Callable
from typing import Any

from benchmarks.peers.endpoint import Endpoint

Ask = Callable[[str, str], str]  # from a question and its evidence to the system's output

_QUERY_SECONDS = 30


def zasql(url: str, endpoint: Endpoint, replies: list[str], *, prepare: bool = True) -> Ask:
    from zasql import connect

    connection = connect(url, endpoint.model)
    if prepare:
        connection.prepare()

    def ask(question: str, evidence: str) -> str:
        answer = connection.ask(question, evidence)
        return answer.sql or "" if answer.status == "answered" else ""

    return ask


def zasql_unprepared(url: str, endpoint: Endpoint, replies: list[str]) -> Ask:
    return zasql(url, endpoint, replies, prepare=False)


def langchain_chain(url: str, endpoint: Endpoint, replies: list[str]) -> Ask:
    from langchain_classic.chains import create_sql_query_chain
    from langchain_classic.chains.sql_database.prompt import SQL_PROMPTS
    from langchain_community.utilities import SQLDatabase
    from langchain_core.prompts import PromptTemplate

    database = SQLDatabase(_engine(url))
    template = _without_row_limit(SQL_PROMPTS[database.dialect].template)
    prompt = PromptTemplate.from_template(template, partial_variables={"top_k": ""})
    chain = create_sql_query_chain(_langchain_model(endpoint, replies), database, prompt)
    return lambda *question: chain.invoke({"question": _joined(question)})


def langchain_agent(url: str, endpoint: Endpoint, replies: list[str]) -> Ask:
    from langchain_community.agent_toolkits import create_sql_agent
    from langchain_community.agent_toolkits.sql.prompt import SQL_PREFIX
    from langchain_community.utilities import SQLDatabase

    agent = create_sql_agent(
        _langchain_model(endpoint, replies),
        db=SQLDatabase(_engine(url)),
        agent_type="tool-calling" if endpoint.tool_calling else "zero-shot-react-description",
        prefix=_without_row_limit(SQL_PREFIX),
        max_iterations=endpoint.agent_steps,
        agent_executor_kwargs={"handle_parsing_errors": True},
    )
    return lambda *question: agent.invoke({"input": _joined(question)})["output"]


def llamaindex(url: str, endpoint: Endpoint, replies: list[str]) -> Ask:
    from llama_index.core import MockEmbedding, SQLDatabase
    from llama_index.core.retrievers import NLSQLRetriever
    from llama_index.llms.openai_like import OpenAILike

    model = OpenAILike(
        model=endpoint.model,
        api_base=endpoint.url,
        api_key=endpoint.key,
        http_client=endpoint.http_client(replies),
        is_chat_model=True,
        temperature=0,
        max_tokens=endpoint.reply_tokens,
        timeout=600,
    )
    # It wants an embedder, but uses none when it is given every table.
    retriever = NLSQLRetriever(
        SQLDatabase(_engine(url)), llm=model, embed_model=MockEmbedding(1), sql_only=True
    )
    return lambda *question: retriever.retrieve(_joined(question))[0].text


def vanna(url: str, endpoint: Endpoint, replies: list[str]) -> Ask:
    from functools import partial

    import pandas
    from chromadb import EmbeddingFunction
    from openai import OpenAI
    from vanna.legacy.chromadb import ChromaDB_VectorStore
    from vanna.legacy.openai import OpenAI_Chat

    class SameForAll(EmbeddingFunction):
        """Every table is retrieved, so no embedder needs downloading and none can miss one."""

        def __init__(self) -> None:
            pass

        def __call__(self, input: list[str]) -> list[list[float]]:
            return [[1.0] for _ in input]

    class Vanna(ChromaDB_VectorStore, OpenAI_Chat):
        def __init__(self, client: OpenAI, config: dict[str, Any]):
            ChromaDB_VectorStore.__init__(self, config=config)
            OpenAI_Chat.__init__(self, client=client, config=config)

    client = OpenAI(
        base_url=endpoint.url, api_key=endpoint.key, http_client=endpoint.http_client(replies)
    )
    completions = client.chat.completions
    completions.create = partial(completions.create, max_tokens=endpoint.reply_tokens)
    run_sql = partial(pandas.read_sql_query, con=_engine(url))
    statements = run_sql("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")["sql"]
    config = {
        "model": endpoint.model,
        "temperature": 0,
        "dialect": "SQLite",
        "path": tempfile.mkdtemp(dir="."),
        "embedding_function": SameForAll(),
        "n_results_ddl": len(statements),
    }
    assistant = Vanna(client, config)
    assistant.run_sql, assistant.run_sql_is_set = run_sql, True
    for statement in statements:
        assistant.train(ddl=statement)
    return lambda *question: assistant.generate_sql(_joined(question), allow_llm_to_see_data=True)


def _langchain_model(endpoint: Endpoint, replies: list[str]) -> Any:
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(
        model=endpoint.model,
        base_url=endpoint.url,
        api_key=endpoint.key,
        http_client=endpoint.http_client(replies),
        temperature=0,
        extra_body={"max_tokens": endpoint.reply_tokens},
        disable_streaming=True,
        use_responses_api=False,
    )


def _without_row_limit(prompt: str) -> str:
    """LangChain asks for a LIMIT on every query, which would make most right answers wrong."""
    return "\n".join(line for line in prompt.split("\n") if "{top_k}" not in line)


def _joined(question_and_evidence: tuple[str, ...]) -> str:
    return "\n".join(filter(None, question_and_evidence))


def _engine(url: str) -> Any:
    from sqlalchemy import create_engine, event

    engine = create_engine(url)
    if engine.dialect.name == "sqlite":

        @event.listens_for(engine, "before_cursor_execute")
        def limit_time(_connection: Any, cursor: Any, *_: Any) -> None:
            deadline = time.monotonic() + _QUERY_SECONDS
            cursor.connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)

    return engine


PEERS = {
    "langchain-chain": langchain_chain,
    "llamaindex": llamaindex,
    "vanna": vanna,
    "langchain-agent": langchain_agent,
}
SYSTEMS = {"zasql": zasql, "zasql-unprepared": zasql_unprepared, **PEERS}
