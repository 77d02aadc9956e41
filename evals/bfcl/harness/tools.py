"""The benchmark's function docs as MCP tools, and its methods' results as those tools' results."""

import json
from functools import cache
from typing import Any

from .benchmark import Call, World, function_docs

Schema = dict[str, Any]

_TYPES = {"dict": "object", "float": "number"}


def _json_schema(doc: dict[str, Any], *, is_result: bool) -> Schema:
    """The docs use Python's names for types, write a default of `None` as a string, and require no result's fields."""
    schema = doc | {"type": _TYPES.get(doc["type"], doc["type"])}
    if schema.get("default") == "None":
        del schema["default"]
    if "items" in doc:
        schema["items"] = _json_schema(doc["items"], is_result=is_result)
    if "properties" in doc:
        fields = doc["properties"].items()
        schema["properties"] = {name: _json_schema(field, is_result=is_result) for name, field in fields}
        if is_result:
            schema["required"] = list(doc["properties"])
    return schema


def _record(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields)}


def _loose(record: Schema) -> Schema:
    """Any field may be absent, and there may be others."""
    return record | {"required": [], "additionalProperties": True}


def _stored(record: Schema, *mixed: str) -> Schema:
    """A record that tasks fill as they like. The `mixed` fields hold a number in some, and a text in others."""
    fields = {name: record["properties"][name] | {"type": ["integer", "string"]} for name in mixed}
    return _loose(record | {"properties": record["properties"] | fields})


def _by_id(record: Schema) -> Schema:
    return {"type": "object", "description": "By id.", "additionalProperties": record}


def _result_schema(doc: dict[str, Any]) -> Schema:
    """The documented result, corrected where the method returns something else."""
    schema = _json_schema(doc["response"], is_result=True)
    fields = schema["properties"]
    match doc["name"]:
        case "cd" | "echo" | "get_order_details":
            return _loose(schema)
        case "check_tire_pressure":
            return dict(fields["tirePressure"])
        case "displayCarStatus":
            return _loose(fields["status"])
        case "get_ticket":
            return _stored(schema, "id", "priority")
        case "get_user_tickets":
            return _record(tickets={"type": "array", "items": _stored(schema, "id", "priority")})
        case "get_all_credit_cards":
            fields["credit_card_list"] = _by_id(_stored(fields["credit_card_list"], "card_number"))
        case "get_booking_history":
            fields["booking_history"] = _by_id(_stored(fields["booking_history"]))
        case "adjustClimateControl":
            fields["currentACTemperature"] = fields.pop("currentTemperature")
        case "book_flight":
            fields["booking_history"] = {"type": "object"}
        case "create_ticket":
            fields["created_by"] = {"type": "string"}
        case "estimate_distance":
            del fields["intermediaryCities"]
        case "get_order_history":
            fields["history"] = fields.pop("order_history") | {"items": {"type": ["integer", "string"]}}
        case "get_transaction_history":
            fields["transaction_history"]["items"] = _loose(fields["transaction_history"]["items"])
        case "send_message":
            fields["message_id"] = _record(new_id=fields["message_id"])
        case "verify_traveler_information":
            return schema | {"required": ["verification_status"]}
        case "view_messages_sent":
            fields["messages"]["additionalProperties"] = {"type": "array"}
    return _record(**fields)


@cache
def tool_list(server: str) -> list[dict[str, Any]]:
    return [
        {
            "name": doc["name"],
            "description": doc["description"],
            "inputSchema": _json_schema(doc["parameters"], is_result=False),
            "outputSchema": _result_schema(doc),
        }
        for doc in function_docs(server)
    ]


def _error(value: Any) -> str | None:
    """A method reports a failure as `{"error": …}`, as a list of that, or as `["Error: …"]`."""
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, dict) and "error" in first:
        return str(first["error"])
    return first if isinstance(first, str) and first.startswith("Error: ") else None


def call_tool(world: World, call: Call) -> tuple[Any, str | None]:
    """The result as a JSON object, and the error if it failed."""
    value = world.call(call)
    if (error := _error(value)) is not None:
        return None, error
    if isinstance(value, list):
        (field,) = next(tool for tool in tool_list(call.server) if tool["name"] == call.tool)["outputSchema"][
            "required"
        ]
        value = {field: value}
    # Logarithms and roots have number types of their own.
    return json.loads(json.dumps(value or {}, default=float)), None
