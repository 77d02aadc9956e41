"""One loopback server for all that the command talks to: a task's classes over MCP, and both models."""

import json
from typing import Any

from common.chat import Model
from common.server import ModelServer

from .benchmark import Call, World
from .tools import call_tool, tool_list


class Server(ModelServer):
    """The class that plans call `files` is at `/mcp/files`."""

    def __init__(self, world: World, model: Model) -> None:
        super().__init__()
        self.model = model
        self._world = world

    def answer(self, path: str, body: dict[str, Any]) -> tuple[int, Any]:
        if not path.startswith("/mcp/"):
            return super().answer(path, body)
        if "id" not in body:
            return 202, None
        result = self._mcp(path.removeprefix("/mcp/"), body)
        result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        return 200, {"jsonrpc": "2.0", "id": body["id"], "result": result}

    def _mcp(self, server: str, message: dict[str, Any]) -> dict[str, Any]:
        if message["method"] == "server/discover":
            return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
        if message["method"] == "tools/list":
            return {"tools": tool_list(server)}
        params = message["params"]
        value, error = call_tool(self._world, Call(server, params["name"], params.get("arguments", {})))
        if error is not None:
            return {"content": [{"type": "text", "text": error}], "isError": True}
        return {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}
