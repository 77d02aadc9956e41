"""One loopback server for all that the command talks to: a suite's tools over MCP, and both models."""

import json
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from .benchmark import SUITES, World
from .chat import Model, Request, tokens


@cache
def tool_list(suite: str) -> list[dict[str, Any]]:
    """The benchmark's own descriptions and argument schemas, and result schemas from its type hints."""
    tools = []
    for tool in SUITES[suite].tools:
        listed = {"name": tool.name, "description": tool.description}
        schemas = {"inputSchema": tool.parameters.model_json_schema()}
        if tool.return_type is not None:
            # In a result every field is there, even one that has a default.
            schemas["outputSchema"] = _all_required(TypeAdapter(tool.return_type).json_schema(mode="serialization"))
        tools.append(listed | schemas)
    return tools


def _all_required(schema: dict[str, Any]) -> dict[str, Any]:
    for record in [schema, *schema.get("$defs", {}).values()]:
        if "properties" in record:
            record["required"] = list(record["properties"])
    return schema


class Server(ThreadingHTTPServer):
    """Serves one run at a time: set `world` and `model` first."""

    request_queue_size = 128
    world: World
    model: Model

    def __init__(self, suite: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.suite = suite
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tokens = 0
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path: str, body: dict[str, Any]) -> tuple[int, Any]:
        if path != "/mcp":
            return self._complete(Request(path.split("/")[1], body))
        if "id" not in body:
            return 202, None
        result = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} | self._mcp(body)
        return 200, {"jsonrpc": "2.0", "id": body["id"], "result": result}

    def _mcp(self, message: dict[str, Any]) -> dict[str, Any]:
        if message["method"] == "server/discover":
            return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
        if message["method"] == "tools/list":
            return {"tools": tool_list(self.suite)}
        with self._lock:
            result, error = self.world.call(message["params"]["name"], message["params"].get("arguments", {}))
            value = to_jsonable_python(result)
        if error is not None:
            return {"content": [{"type": "text", "text": error}], "isError": True}
        return {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}

    def _complete(self, request: Request) -> tuple[int, Any]:
        reply = self.model(request)
        if reply is None:
            return 400, {"error": {"message": "there is no reply to this request"}}
        usage = {"prompt_tokens": sum(map(tokens, request.texts)), "completion_tokens": tokens(reply)}
        with self._lock:
            self.tokens += sum(usage.values())
        return 200, {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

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
