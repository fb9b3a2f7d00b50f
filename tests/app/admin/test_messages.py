"""A wrong field is named by its path in the job, with nothing of Pydantic's own."""

import re

import pytest

from wordkiln.errors import InvalidInput
from wordkiln.registry import parse_job

JOB = {"model": "m", "algorithm": "tfidf", "files": ["a.txt"]}


@pytest.mark.parametrize(
    ("change", "param", "says"),
    [
        ({"text": {"stop_words": 3}}, "text.stop_words", "list"),
        ({"text": {"stop_words": ["a", 3]}}, "text.stop_words[1]", "string"),
        ({"text": {"strip_accents": "all"}}, "text.strip_accents", "'unicode' or 'ascii'"),
        ({"text": {"token_pattern": "("}}, "text.token_pattern", "regular expression"),
        ({"text": "english"}, "text", "named fields"),
        ({"params": {"min_df": {"count": -1}}}, "params.min_df.count", "0"),
        ({"params": {"vocabulary": ["a", "a"]}}, "params.vocabulary", "repeated"),
        ({"params": {"Size": 3}}, "params.Size", "no such field"),
        ({"algorithm": "lda"}, "algorithm", "'word2vec'"),
        ({"algorithm": "skipgram"}, "algorithm", "architecture=skipgram"),
        ({"model": "语料"}, "model", "wiki-zh"),
        ({"preset": "best"}, None, "preset does not apply to"),
    ],
)
def test_python_and_http_give_the_same_plain_message(service, change, param, says):
    with pytest.raises(InvalidInput, match=re.escape(says)) as caught:
        parse_job(JOB | change)
    error = service.client.post("/v1/admin/jobs", json=JOB | change).json()["error"]
    assert (error["message"], error["param"]) == (caught.value.message, param)
    assert not re.search(
        r"Value error|tfidf\.|function-|constrained|\w\[\D|Spec|Document", error["message"]
    )
