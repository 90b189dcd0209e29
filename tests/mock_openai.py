"""An OpenAI-compatible chat server on the loopback interface, driven by a function.

with MockOpenAI(lambda body: "SELECT 1") as server:
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4


@dataclass
class Response:
    body: object  # bytes go as they are, the rest as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(text="", *, calls=(), finish_reason=None, usage=None):
    """A reply. `calls` are (name, arguments) pairs; arguments given as text go as they are."""
    message = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {
                "id": f"call_{uuid4().hex[:12]}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
                },
            }
            for name, arguments in calls
        ]
    reason = finish_reason or ("tool_calls" if calls else "stop")
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return Response({"object": "chat.completion", "choices": [choice], "usage": usage})


def error(status, message, *, code=None, headers=None):
    return Response({"error": {"message": message, "code": code}}, status, headers or {})


class MockOpenAI(ThreadingHTTPServer):
    """`respond` gets a request's body and returns text, a `Response`, or None to hang up."""

    request_queue_size = 64

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.requests = []  # bodies, in order of arrival
        self.headers = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.headers.append(self.headers)
        response = self.server.respond(body)
        if response is not None:
            with suppress(ConnectionError):  # The client may have cancelled.
                self._send(completion(response) if isinstance(response, str) else response)

    def _send(self, response):
        body = response.body
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(payload)}
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *arguments):
        pass
