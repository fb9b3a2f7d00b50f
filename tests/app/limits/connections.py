import socket

from tests.harness.processes import DEADLINE


def begin_post(server, length, path="/v1/models/wiki/vectors", *, waiting=False):
    """A connection that has sent a request's head, and none of its body.

    If `waiting`, it has asked to be told when the server wants the body.
    """
    address = server.client.base_url
    connection = socket.create_connection((address.host, address.port), DEADLINE)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    head += "Expect: 100-continue\r\n\r\n" if waiting else "\r\n"
    connection.sendall(head.encode())
    return connection
