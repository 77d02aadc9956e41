"""Functions as tools."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, Unpack

from pydantic import TypeAdapter

from ._context import RunContext
from ._contract import Contract
from ._schema import Signature, result_type, schema_of

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

Handler = Callable[[dict[str, Any], RunContext], Any]


class ToolOptions(Contract, total=False):
    """A contract, with what else can be said of a tool."""

    name: str
    description: str
    requires_approval: bool


class Tool:
    """A function that plans can call. Its schemas come from its type hints, and its description from its docstring.

    The keyword arguments are its contract. With none, every call asks the user.
    """

    def __init__(self, function: Callable[..., Any], /, **options: Unpack[ToolOptions]) -> None:
        signature = Signature(function, _name(function, options))

        def call(args: dict[str, Any], context: RunContext) -> Any:
            positional, named = signature.bind(args, context)
            return function(*positional, **named)

        self._describe(function, call, signature.schema, result_type(function), options)

    @classmethod
    def from_schema(cls, function: Handler, arguments: dict[str, Any], /, **options: Unpack[ToolOptions]) -> Self:
        """A tool whose arguments have this JSON Schema. `function` gets them as one dict, and then the context."""
        return cls.__new__(cls)._describe(function, function, arguments, result_type(function), options)

    @classmethod
    def from_langchain(cls, tool: "BaseTool", /, **options: Unpack[ToolOptions]) -> Self:
        """A LangChain tool, under the contract that the keyword arguments give."""
        from langchain_core.utils.function_calling import convert_to_openai_tool

        # An error that LangChain turned into a text would pass for a result, and so for an effect that happened.
        strict = tool.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})

        async def call(args: dict[str, Any], _: RunContext) -> Any:
            return await strict.arun(args)

        arguments = convert_to_openai_tool(tool)["function"]["parameters"]
        function = getattr(tool, "coroutine", None) or getattr(tool, "func", None)
        returns = result_type(function) if function and tool.response_format == "content" else Any
        options = {"name": tool.name, "description": tool.description, **options}
        return cls.__new__(cls)._describe(call, call, arguments, returns, options)

    def _describe(
        self, function: Callable[..., Any], call: Handler, arguments: dict[str, Any], returns: Any, options: ToolOptions
    ) -> Self:
        self.name = _name(function, options)
        self._call, self._is_async = call, inspect.iscoroutinefunction(function)
        self._result: TypeAdapter[Any] = TypeAdapter(returns)
        own_keys = ("name", "description", "requires_approval")
        self._declaration = {
            "name": self.name,
            "description": options.get("description", inspect.getdoc(function) or ""),
            "requires_approval": options.get("requires_approval", False),
            "arguments": arguments,
            "returns": schema_of(self._result, "serialization") or None,
            "contract": {key: value for key, value in options.items() if key not in own_keys} or None,
        }
        return self

    def _reply(self, value: Any) -> dict[str, Any]:
        # The binary checks the result against its schema, and a warning would print private data.
        return {"value": self._result.dump_python(value, mode="json", by_alias=True, warnings=False)}


def _name(function: Callable[..., Any], options: ToolOptions) -> str:
    name = options.get("name") or str(getattr(function, "__name__", "<unnamed>"))
    if name.startswith("<"):
        raise TypeError("this function has no name of its own; give the tool one with `name=`")
    return name
