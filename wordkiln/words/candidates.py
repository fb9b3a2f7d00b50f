"""Answering neighbour and analogy queries from a list of words only."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.exact import ExactSearch, store_rows
from wordkiln.vectors.row_filter import RowFilter
from wordkiln.words.nearest import Plan, answer
from wordkiln.words.queries.nearest import Answers
from wordkiln.words.results import Neighbor


class Candidates:
    """The words of `within`, without any that has no vector. Threads may share them."""

    def __init__(self, embeddings: Embeddings, words: Sequence[str]) -> None:
        self.words = words
        self._embeddings = embeddings
        self._rows = embeddings.rows(words)
        self._allowed = RowFilter.of_rows(self._rows, len(embeddings.vocabulary))

    def answer(self, plan: Plan, exclude: Sequence[str] = ()) -> Answers:
        """Return the plan's answers among the candidates. Its rows already omit `exclude`."""
        narrowed = [search and replace(search, within=self._allowed) for search in plan]
        answers = answer(self._embeddings, narrowed)
        if self._embeddings.subwords and self._spelled:
            self._add_spelled(plan, answers, exclude, *self._spelled)
        return answers

    @cached_property
    def _spelled(self) -> tuple[list[str], ExactSearch] | None:
        """The words outside the vocabulary that have vectors from subwords."""
        unknown = (self.words[at] for at in np.flatnonzero(self._rows < 0).tolist())
        found = {entry.key: entry.vector for entry in map(self._embeddings.find, unknown) if entry}
        if not found:
            return None
        return list(found), ExactSearch(store_rows(np.array(list(found.values()))))

    def _add_spelled(
        self,
        plan: Plan,
        answers: Answers,
        exclude: Sequence[str],
        keys: list[str],
        rows: ExactSearch,
    ) -> None:
        places = {key: place for place, key in enumerate(keys)}
        entries = filter(None, map(self._embeddings.find, exclude))
        excluded = [places[entry.key] for entry in entries if entry.key in places]
        for search, found in zip(plan, answers, strict=True):
            if search and found is not None and search.limit is None:  # No such word is a top word.
                own = [places[key] for key in search.keys if key in places]
                [hits] = rows.run([replace(search, own=own, excluded=excluded)])
                found += map(Neighbor, map(keys.__getitem__, hits.rows), hits.scores)
                found.sort(key=lambda neighbor: -neighbor.score)
                del found[search.k :]
