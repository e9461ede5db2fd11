"""A loopback relay between the daemon and its broker, which can silently stop passing data."""

import socket
import threading
import time
from contextlib import suppress


class Relay:
    """Clear `up` or `down` to swallow what goes to the broker, or comes from it.

    A connection that has lost bytes stays dead, and neither end is told.
    """

    def __init__(self, broker_port):
        self.up = self.down = True
        self._broker = ("127.0.0.1", broker_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for sock in [self._listener, *self._sockets]:
            _hang_up(sock)
            sock.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(near,), daemon=True).start()

    def _relay(self, near):
        with near, suppress(OSError), socket.create_connection(self._broker) as far:
            self._sockets |= {near, far}
            back = threading.Thread(target=self._pump, args=(far, near, "down"), daemon=True)
            back.start()
            self._pump(near, far, "up")
            back.join()
            self._sockets -= {near, far}

    def _pump(self, source, sink, way):
        dead = False
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65_536):
                dead |= not getattr(self, way)
                if not dead:
                    sink.sendall(data)
        if getattr(self, way) and not dead:
            _hang_up(sink)


class SlowRetained(Relay):
    """Sends the broker's retained states late: with all that follows them, or out of turn."""

    def __init__(self, broker_port, in_turn=True):
        super().__init__(broker_port)
        self.delay_s, self._in_turn = 0, in_turn

    def _pump(self, source, sink, way):
        if way == "up":
            return super()._pump(source, sink, way)

        def send(packet):
            with suppress(OSError):
                sink.sendall(packet)

        with suppress(OSError, IndexError), source.makefile("rb") as stream:
            while packet := _packet(stream):
                late = packet[0] & 0xF1 == 0x31 and b"/state" in packet[:100]
                if late and not self._in_turn:
                    threading.Timer(self.delay_s, send, [packet]).start()
                else:
                    time.sleep(self.delay_s * late)
                    send(packet)
        return _hang_up(sink)


def _packet(stream):
    head, size, shift = stream.read(1), 0, 0
    while head and (len(head) == 1 or head[-1] & 128):
        head += bytes([stream.read(1)[0]])
        size, shift = size | (head[-1] & 127) << shift, shift + 7
    return head + stream.read(size)


def _hang_up(sock):
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)
