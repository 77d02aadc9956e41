"""The strict JSON Schemas that the quarantine is given."""

import re
from typing import Any

Schema = dict[str, Any]

# Stands for a text that no model wrote.
BLANK = "(no recording)"


def present(schema: Schema, root: Schema) -> Schema:
    """The schema of a value that is not null, with one `type`."""
    if "$ref" in schema:
        return present(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return present(next(option for option in schema["anyOf"] if option.get("type") != "null"), root)
    if isinstance(schema.get("type"), list):
        return schema | {"type": next(name for name in schema["type"] if name != "null")}
    return schema


def blank(schema: Schema, root: Schema | None = None) -> Any:
    """Some value that fits."""
    root = root or schema
    schema = present(schema, root)
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type"):
        case "object":
            return {name: blank(field, root) for name, field in schema["properties"].items()}
        case "array":
            return [blank(schema["items"], root)]
        case "string":
            if "pattern" in schema:
                return next(text for text in ("2000-01-01T00:00:00", "00:00:00") if re.match(schema["pattern"], text))
            return "2000-01-01" if schema.get("format") == "date" else BLANK
        case "boolean":
            return False
        case _:
            return schema.get("minimum", 1)
