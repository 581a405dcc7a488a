"""A TCP relay on loopback that can hold up everything, as a link that is cut and later restored does."""

import socket
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace


@contextmanager
def relay(port):
    state = SimpleNamespace(flowing=threading.Event(), carried=bytearray())
    state.flowing.set()

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                state.flowing.wait()
                state.carried += data
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    def accept(listener):
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=pump, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        state.port = listener.getsockname()[1]
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield state
        state.flowing.set()
