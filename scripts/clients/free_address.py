"""Prints a loopback address with a port that nothing is listening on."""

import socket

with socket.create_server(("127.0.0.1", 0)) as server:
    host, port = server.getsockname()
    print(f"{host}:{port}")
