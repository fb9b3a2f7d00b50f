"""Finding the matches of a user's pattern, under a time limit."""

import time
from collections.abc import Iterator

import regex

from wordkiln.errors import InvalidInput
from wordkiln.runtime.pacing import pause
from wordkiln.text.pattern_syntax import translate

SECONDS_PER_MATCH = 1.0
_SECONDS_PER_CHAR = 2e-6
# All of a text's slow matches together may take this many times the limit for one.
_SLOW_MATCHES = 4
# For this long at a time, matching holds the GIL. Releasing it for each match is slow.
_HOLD_SECONDS = 0.01


class TimedPattern:
    """A pattern that matches as in `re`, but has a time limit and can release the GIL."""

    def __init__(self, pattern: str) -> None:
        self._compiled = regex.compile(translate(pattern), regex.VERSION1)
        self.groups = self._compiled.groups

    def findall(self, text: str) -> list[str]:
        pause()
        try:
            return self._compiled.findall(text, concurrent=False, timeout=_HOLD_SECONDS)
        except TimeoutError:
            return [match[self.groups] or "" for match in self.finditer(text)]

    def finditer(self, text: str) -> Iterator[regex.Match[str]]:
        limit = SECONDS_PER_MATCH + _SECONDS_PER_CHAR * len(text)
        last, stuck, spent = (0, -1), False, 0.0
        while spent < _SLOW_MATCHES * limit:
            pause(limit if stuck else 0)
            before, began, timeout = last, time.thread_time(), limit if stuck else _HOLD_SECONDS
            matches = self._compiled.finditer(
                text, max(last[1], 0), concurrent=stuck, timeout=timeout
            )
            try:
                for match in matches:
                    if match.span() != last:  # An empty match is found again on resuming.
                        last = match.span()
                        yield match
                        if stuck:
                            break
                else:
                    return
            except (TimeoutError, MemoryError):
                if stuck:
                    break
            if stuck:
                spent += time.thread_time() - began
            stuck = last == before
        raise InvalidInput(
            f"token_pattern backtracks for over {limit:.1f} seconds on a text of {len(text):,} "
            "characters. Train with a pattern that has no repeat inside a repeat, or make the "
            r"inner one possessive, as in (?:\w++-?)+.",
            code="slow_pattern",
        )
