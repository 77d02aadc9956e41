"""JSON Schemas from type hints."""

import inspect
import typing
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import to_json

from ._context import RunContext
from ._errors import ToolError, problems_of


class _Untitled(GenerateJsonSchema):
    """A field's title would only repeat its name to the planner."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_of(adapter: TypeAdapter[Any], mode: JsonSchemaMode) -> dict[str, Any]:
    return adapter.json_schema(mode=mode, schema_generator=_Untitled)


class Signature:
    """A function's parameters, as a schema and as values."""

    def __init__(self, function: Callable[..., Any], tool: str) -> None:
        hints = _hints(function)
        fields: dict[str, Any] = {}
        # Each parameter with its field, or with none if it is the context.
        self._parameters: list[tuple[inspect.Parameter, str | None]] = []
        for parameter in inspect.signature(function).parameters.values():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise TypeError(f"the tool `{tool}` takes `{parameter}`, which has no schema; name each argument")
            hint = hints.get(parameter.name, Any)
            if (typing.get_origin(hint) or hint) is RunContext:
                self._parameters.append((parameter, None))
                continue
            # An alias lets an argument have a name that a model cannot, such as `json`, `schema` or `_id`.
            name = f"argument_{len(fields)}"
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[name] = (Annotated[hint, Field(alias=parameter.name)], default)
            self._parameters.append((parameter, name))
        self._model: TypeAdapter[Any] = TypeAdapter(create_model(tool, __config__=ConfigDict(extra="forbid"), **fields))
        self.schema = schema_of(self._model, "validation")

    def bind(self, args: dict[str, Any], context: RunContext) -> tuple[list[Any], dict[str, Any]]:
        try:
            values = self._model.validate_json(to_json(args)).__dict__
        except ValidationError as error:
            raise ToolError(f"the arguments do not fit the function: {problems_of(error)}") from None
        positional, named = [], {}
        for parameter, name in self._parameters:
            value = context if name is None else values[name]
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(value)
            else:
                named[parameter.name] = value
        return positional, named


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    """Unlike `typing.get_type_hints`, this also sees through a `partial` and an object that can be called."""
    signature = inspect.signature(function, eval_str=True)
    hints = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    hints["return"] = signature.return_annotation
    return {name: hint for name, hint in hints.items() if hint is not signature.empty}


def result_type(function: Callable[..., Any]) -> Any:
    """The type of what a function gives, once that is awaited."""
    hint = _hints(function).get("return", Any)
    origin = typing.get_origin(hint)
    return typing.get_args(hint)[-1] if isinstance(origin, type) and issubclass(origin, Awaitable) else hint
