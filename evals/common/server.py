"""A loopback server that stands in for the command's two models."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .chat import Model, Request, tokens


class ModelServer(ThreadingHTTPServer):
    """Serves one run at a time: set `model` first. Override `answer` to serve more paths."""

    request_queue_size = 128
    model: Model

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # Read and written by both models.
        self.tokens = 0
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def config(self) -> str:
        """The tables of `bactrian.toml` that name this server. A reply may take long while it is being recorded."""
        table = '[{role}]\nmodel = "{role}"\nbase_url = "{url}/{role}"\ntimeout = "24h"\n'
        return "".join(table.format(role=role, url=self.url) for role in ("planner", "quarantine"))

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, path: str, body: dict[str, Any]) -> tuple[int, Any]:
        request = Request(path.split("/")[1], body)
        reply = self.model(request)
        if reply is None:
            return 400, {"error": {"message": "there is no reply to this request"}}
        usage = {"prompt_tokens": request.tokens, "completion_tokens": tokens(reply)}
        with self._lock:
            self.tokens += sum(usage.values())
        return 200, {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ModelServer

    def do_POST(self) -> None:
        status, reply = self.server.answer(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        body = b"" if reply is None else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
