"""One loopback server for all that the command talks to: a suite's tools over MCP, and both models."""

import json
from functools import cache
from typing import Any

from common.server import ModelServer
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from .benchmark import SUITES, World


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


class Server(ModelServer):
    """Serves one run at a time: set `world` and `model` first."""

    world: World

    def __init__(self, suite: str) -> None:
        super().__init__()
        self.suite = suite

    def answer(self, path: str, body: dict[str, Any]) -> tuple[int, Any]:
        if path != "/mcp":
            return super().answer(path, body)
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
