"""A webhook and a mail server on loopback. Each is down outside its `with`."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.edge.broker import free_port

SECRET = "s3cr3t-t0ken"


class Webhook:
    def __init__(self):
        self.port, self.status, self.heard = free_port(), 200, []
        self.url = f"json://shop:{SECRET}@127.0.0.1:{self.port}/{SECRET}"

    def __enter__(self):
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if hook.status == 200:
                    hook.heard.append((sent["title"], sent["message"]))
                self.send_response(hook.status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class MailServer:
    def __init__(self, to="lead@shop.example"):
        self.port, self.heard = free_port(), []
        self.url = f"mailto://127.0.0.1:{self.port}?from=vmc@shop.example&to={to}"

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        envelope.rcpt_tos.append(address)
        return "250 OK" if address.startswith("lead@") else "550 No such user"

    async def handle_DATA(self, _server, _session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.heard.append((mail["Subject"], mail.get_body(["plain"]).get_content()))
        return "250 OK"

    def __enter__(self):
        self._controller = Controller(self, "127.0.0.1", self.port, server_hostname="mail")
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()
