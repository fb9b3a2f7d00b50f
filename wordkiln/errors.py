"""The errors that users are told about. A message names the cause and the remedy."""


class WordkilnError(Exception):
    """An error whose message is meant for the user. `param` names the field to change."""

    code = "error"

    def __init__(self, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.param = param
        if code is not None:
            self.code = code

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without `__init__`, since subclasses take other arguments."""
        return _rebuilt, (type(self), self.message), vars(self)


def _rebuilt(kind: type[WordkilnError], message: str) -> WordkilnError:
    return kind.__new__(kind, message)


class InvalidInput(WordkilnError):
    """A value, a setting or a file's content cannot be used."""

    code = "invalid_input"


class Unauthorized(WordkilnError):
    """The key is missing or wrong."""

    code = "invalid_api_key"


class NotFound(WordkilnError):
    """No such model, version, alias, file or job."""

    code = "not_found"


class NoSuchFile(NotFound, InvalidInput):
    """A path on this machine matches no file."""

    code = "no_such_file"


class UnknownWord(NotFound):
    """The model has no vector for a word."""

    code = "unknown_word"


class Conflict(WordkilnError):
    """The request is valid, but the current state forbids it."""

    code = "conflict"


class TooLarge(WordkilnError):
    """The input is past a stated limit."""

    code = "too_large"


class Overloaded(WordkilnError):
    """There is no room for the work now; it may be tried again shortly."""

    code = "overloaded"


class Unavailable(WordkilnError):
    """The database, the store or the server cannot be used now."""

    code = "unavailable"


class DamagedVersion(Unavailable):
    """A stored version does not match its manifest."""

    code = "damaged_version"


class Outage(Unavailable):
    """The database or the store does not answer. The same call may work in a moment."""


class Misconfigured(Unavailable):
    """The database or the store refuses us, and will until an operator changes something."""

    code = "misconfigured"


class DiskFull(Unavailable):
    """There is no room to write."""

    code = "disk_full"

    def __init__(
        self, place: str = "the data folder", remedy: str = "for example with `wordkiln prune`"
    ) -> None:
        super().__init__(
            f"The disk is full: no space is left for {place}. Free some, {remedy}, and try again."
        )


class OutOfResources(Unavailable):
    """The process has no file descriptors or memory left. The stored data is undamaged."""

    code = "out_of_resources"


class TrainingWarning(UserWarning):
    """What a job lists under `warnings`, when it runs in this process."""
