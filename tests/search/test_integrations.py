"""Search through the Model Context Protocol's own client, and through LangChain."""

import asyncio
import sys

import pytest
from mcp import Client, StdioServerParameters

import wordkiln
from tests.harness.admin import ADMIN_KEY
from wordkiln.errors import InvalidInput
from wordkiln.langchain import WordkilnRetriever
from wordkiln.mcp import search_server

RECORDS = [
    {"id": "pin", "title": "PINs", "text": "Reset the PIN of a card", "year": 2025},
    {"id": "lost", "title": "Loss", "text": "Freeze a lost card", "year": 2019},
]


@pytest.fixture(scope="module")
def faq():
    return wordkiln.train(RECORDS, "index", read={"id_field": "id", "keep_fields": ["year"]})


def call(server, *calls):
    async def talk():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            return tools, [await client.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(talk())


def command(*arguments, **variables):
    arguments = ["-m", "wordkiln", "mcp", *arguments]
    return StdioServerParameters(command=sys.executable, args=arguments, env=variables)


def test_the_command_serves_a_saved_folder_with_two_read_only_tools(faq, tmp_path):
    tools, [found, first, rest] = call(
        command(str(faq.save(tmp_path / "faq"))),
        ("search", {"query": "card", "filter": {"year": {"lt": 2020}}}),
        ("fetch", {"id": "lost", "length": 6}),
        ("fetch", {"id": "lost", "model": "faq", "start": 6}),
    )
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        "search": True,
        "fetch": True,
    }
    [hit] = found.structured_content["results"]
    assert (hit["id"], hit["title"], hit["start"], hit["end"]) == ("lost", "Loss", 0, 18)
    parts = [
        (each.structured_content["text"], each.structured_content["next"]) for each in (first, rest)
    ]
    assert parts == [("Freeze", 6), (" a lost card", None)]


def test_the_command_serves_only_the_named_index_of_a_server(faq, service):
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        for name in ("agents", "private"):
            client.push(name, faq)
    _, [found, refused] = call(
        command("agents", WORDKILN_URL=service.url),
        ("search", {"query": "freeze"}),
        ("search", {"query": "freeze", "model": "private"}),
    )
    assert found.structured_content["results"][0]["id"] == "lost"
    assert refused.is_error


def test_a_mistake_gets_a_message_that_the_agent_can_act_on(faq):
    _, replies = call(
        search_server({"a": faq, "b": faq}),
        ("search", {"query": "card"}),
        ("fetch", {"id": "absent", "model": "a"}),
        ("search", {"query": "card", "model": "b", "filter": {"colour": "red"}}),
    )
    for reply, remedy in zip(replies, ["one of: a, b", "No document", "'year'"], strict=True):
        assert reply.is_error
        assert remedy in reply.content[0].text
    with pytest.raises(InvalidInput, match="name an index"):
        search_server({"terms": wordkiln.train(["red hat"], "tfidf")})


def test_the_retriever_gives_cited_documents_and_takes_searchs_keywords(faq):
    retriever = WordkilnRetriever(model=faq, search_kwargs={"mode": "bm25"})
    [found] = retriever.invoke("card", filter={"year": 2019})
    assert (found.id, found.page_content) == ("lost", "Freeze a lost card")
    assert found.metadata.items() >= {"source": "lost", "title": "Loss", "year": 2019}.items()
    assert asyncio.run(retriever.ainvoke("card", filter={"year": 2019})) == [found]
    assert len(retriever.invoke("card")) == 2
    assert len(retriever.invoke("card", k=1)) == 1
