"""An MCP server with large results, for Bactrian and CPython alike: `python shop.py SIZE typed|untyped`.

It writes each reply out as it starts, before any clock does, so that a call costs it only the writing to a pipe.
"""

import json
import sys
from typing import Any

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}


def order(number: int) -> dict[str, Any]:
    """The same as Bactrian's in-process tool gives."""
    mixed = number * 2_654_435_761 % 4_294_967_291
    sender, region = f"sender{mixed}@mail.example", f"region {mixed % 23}"
    return {"id": number, "sender": sender, "region": region, "amount": mixed % 10_000}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def orders(size: int) -> dict[str, Any]:
    return {"orders": [order(number) for number in range(size)]}


def serve(size: int, is_typed: bool) -> None:
    fields = {"id": INTEGER, "sender": TEXT, "region": TEXT, "amount": INTEGER}
    items = {"type": "array", "items": {"type": "object", "properties": fields, "required": list(fields)}}
    tool: dict[str, Any] = {"name": "list_orders", "description": "Orders.", "inputSchema": {"type": "object"}}
    if is_typed:
        tool["outputSchema"] = {"type": "object", "properties": {"orders": items}, "required": ["orders"]}
    value, about = orders(size), {"name": "shop", "version": "1"}
    results = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about},
        "tools/list": {"tools": [tool]},
        # The protocol asks a server to give a structured result as text too.
        "tools/call": {"content": [{"type": "text", "text": compact(value)}], "structuredContent": value},
    }
    replies = {method: f'"result":{compact(result)}}}\n'.encode() for method, result in results.items()}
    unknown = b'"error":{"code":-32601,"message":"no such method"}}\n'
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            sys.stdout.buffer.write(f'{{"jsonrpc":"2.0","id":{json.dumps(request["id"])},'.encode())
            sys.stdout.buffer.write(replies.get(request["method"], unknown))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]), sys.argv[2] == "typed")
