"""Block the fuzzed server's outgoing connections. Python runs this as the server starts."""

import sys

CALLS = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}


def refuse_calls(event, arguments):
    if event in CALLS and arguments[0] != "127.0.0.1":  # It resolves its own address.
        print(f"Refused a call out: {event} {arguments}", file=sys.stderr, flush=True)
        raise PermissionError(event)


sys.addaudithook(refuse_calls)
