"""An OpenAI-compatible server on loopback that does as a test says."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Failure(NamedTuple):
    status: int
    message: str = "Something went wrong."
    headers: tuple = ()


def prompt_of(body):
    return body["messages"][-1]["content"] if "messages" in body else body["prompt"]


class ScriptedEndpoint(ThreadingHTTPServer):
    """`script` takes a request's body, and returns the reply's text or a `Failure`."""

    request_queue_size = 256

    def __init__(self, script=lambda body: f"Reply to {prompt_of(body)}", tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.bodies, self.key, self.streams = script, [], None, True
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.flags = ["--endpoint-url", self.url, "--model", "scripted"]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up and are killed here on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(404, {"error": {"message": "No list of models here."}})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        given = self.headers["authorization"].removeprefix("Bearer ")
        if self.server.key not in (None, given):
            return self._send(401, {"error": {"message": f"{given} is not a valid key."}})
        prompts = body["prompt"] if isinstance(body.get("prompt"), list) else [body.get("prompt")]
        texts = [self.server.script(body | {"prompt": prompt}) for prompt in prompts for _ in range(body.get("n", 1))]
        if isinstance(texts[0], Failure):
            return self._send(texts[0].status, {"error": {"message": texts[0].message}}, texts[0].headers)
        if body.get("stream") and self.server.streams:
            return self._stream(body, texts[0])
        choices = [{"index": n, "finish_reason": "stop"} | _text(body, text, "message") for n, text in enumerate(texts)]
        return self._send(200, {"choices": choices})

    def _stream(self, body, text):
        middle = len(text) // 2
        pieces = [_text(body, text[:middle], "delta"), _text(body, text[middle:], "delta") | {"finish_reason": "stop"}]
        events = [json.dumps({"choices": [{"index": 0} | piece]}) for piece in pieces] + ["[DONE]"]
        self._write(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def _send(self, status, content, headers=()):
        self._write(status, "application/json", json.dumps(content), headers)

    def _write(self, status, kind, text, headers=()):
        with contextlib.suppress(OSError):
            self.send_response(status)
            for name, value in (("content-type", kind), ("content-length", len(text.encode())), *headers):
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _text(body, text, field):
    return {field: {"role": "assistant", "content": text}} if "messages" in body else {"text": text}
