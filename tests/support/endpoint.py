"""An OpenAI-compatible server on loopback that does as a test says."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit


class Failure(NamedTuple):
    status: int
    message: str = "Something went wrong."
    headers: tuple = ()
    code: str | None = None
    param: str | None = None


class Answer(NamedTuple):
    """A reply with more to it than its text."""

    text: str
    finish_reason: str = "stop"
    reasoning: str = ""
    usage: dict | None = None
    calls: list | None = None
    logprobs: list | None = None
    reasoning_field: str = "reasoning"


class Drip(NamedTuple):
    """A stream that never ends, and is never silent for long."""

    seconds: float = 0.05


def prompt_of(body):
    return body["messages"][-1]["content"] if "messages" in body else body["prompt"]


class ScriptedEndpoint(ThreadingHTTPServer):
    """`script` takes a request's body, and returns the reply's text, an `Answer`, a `Failure` or a `Drip`."""

    request_queue_size = 256

    def __init__(self, script=lambda body: f"Reply to {prompt_of(body)}", tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.bodies, self.key, self.streams = script, [], None, True
        self.paths, self.heads, self.embed, self.pages = [], [], None, {}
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

    def gated(self, passes=lambda body: False):
        """Requests wait here until the returned gate is set."""
        gate, script = threading.Event(), self.script
        self.script = lambda body: (passes(body) or gate.wait(120), script(body))[1]
        return gate

    def handle_error(self, request, client_address):
        """Clients hang up and are killed here on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.heads.append(self.headers)
        if self.path in self.server.pages:
            return self._send(200, self.server.pages[self.path])
        return self._send(404, {"error": {"message": "No list of models here."}})

    def do_POST(self):
        self.server.heads.append(self.headers)
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not urlsplit(self.path).path.endswith("completions"):
            return self._embed(body)
        self.server.bodies.append(body)
        given = self.headers["authorization"].removeprefix("Bearer ")
        if self.server.key not in (None, given):
            return self._send(401, {"error": {"message": f"{given} is not a valid key."}})
        prompts = body["prompt"] if isinstance(body.get("prompt"), list) else [body.get("prompt")]
        texts = [self.server.script(body | {"prompt": prompt}) for prompt in prompts for _ in range(body.get("n", 1))]
        self.server.paths.append(self.path)
        if isinstance(first := texts[0], Failure):
            error = {"message": first.message, "code": first.code, "param": first.param}
            return self._send(first.status, {"error": error}, first.headers)
        if isinstance(first, Drip):
            return self._drip(first.seconds)
        answers = [text if isinstance(text, Answer) else Answer(text) for text in texts]
        if body.get("stream") and self.server.streams:
            return self._stream(body, answers[0])
        choices = [
            {"index": n} | _ending(one) | _text(body, one.text, "message", _thoughts(one))
            for n, one in enumerate(answers)
        ]
        return self._send(200, {"choices": choices, "usage": answers[0].usage})

    def _embed(self, body):
        if not (self.server.embed and "input" in body):
            return self._send(404, {"error": {"message": "No such route here."}})
        data = [{"index": n, "embedding": self.server.embed(text)} for n, text in enumerate(body["input"])]
        return self._send(200, {"data": data[::-1]})

    def _stream(self, body, answer):
        text, middle = answer.text, len(answer.text) // 2
        last = _text(body, text[middle:], "delta", {}) | _ending(answer)
        if answer.calls:
            last["delta"]["tool_calls"] = answer.calls
        pieces = [_text(body, text[:middle], "delta", _thoughts(answer)), last]
        chunks = [{"choices": [{"index": 0} | piece]} for piece in pieces]
        chunks += [{"choices": [], "usage": answer.usage}] * bool(answer.usage and body.get("stream_options"))
        self._write(
            200, "text/event-stream", "".join(f"data: {one}\n\n" for one in [*map(json.dumps, chunks), "[DONE]"])
        )

    def _drip(self, seconds):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.close_connection = True
        with contextlib.suppress(OSError):
            while True:
                self.wfile.write(b": still here\n\n")
                time.sleep(seconds)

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


def _ending(answer):
    return {"finish_reason": answer.finish_reason, "logprobs": answer.logprobs and {"content": answer.logprobs}}


def _thoughts(answer):
    return {answer.reasoning_field: answer.reasoning} if answer.reasoning else {}


def _text(body, text, field, thoughts):
    return {field: {"role": "assistant", "content": text} | thoughts} if "messages" in body else {"text": text}
