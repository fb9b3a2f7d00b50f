"""Refusing a job that cannot fit in memory, before it allocates."""

from wordkiln.errors import TooLarge
from wordkiln.runtime.resources import available_memory


def require_memory(needed: int, remedy: str) -> None:
    """Raise `TooLarge` unless `needed` bytes are free. `remedy` names the settings to change."""
    available = available_memory()
    if needed > available:
        raise TooLarge(
            f"The job needs about {needed / 2**20:,.0f} MB of memory, and "
            f"{available / 2**20:,.0f} MB are available. {remedy}.",
            param="params",
            code="out_of_memory",
        )
