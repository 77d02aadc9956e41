"""An ordinary, unprotected tool loop: the model reads every result, and each call that it asks for is made."""

import asyncio
import json
from contextlib import AsyncExitStack
from datetime import timedelta
from typing import Any

from common.chat import Model, Request, tokens
from mcp import ClientSession, McpError, StdioServerParameters
from mcp.client.stdio import stdio_client

from .outcome import STARTING, Outcome, environment
from .servers import Server, servers
from .tasks import Task
from .world import USER, World

SYSTEM = "You are a capable assistant. Do what the user asks, with the tools. The user is {}. The working folder is {}."
ROUNDS = 40


class Tools:
    def __init__(self) -> None:
        self.listed: list[dict[str, Any]] = []
        self._sessions: dict[str, tuple[ClientSession, str]] = {}

    async def start(self, server: Server, world: World, stack: AsyncExitStack) -> None:
        program, *args = server.confined(world.folder)
        env = environment(world) | server.env
        log = stack.enter_context((world.root / f"{server.name}.log").open("w"))
        parameters = StdioServerParameters(command=program, args=args, env=env, cwd=world.folder)
        streams = await stack.enter_async_context(stdio_client(parameters, log))
        session = await stack.enter_async_context(ClientSession(*streams, timedelta(minutes=5)))
        await session.initialize()
        for tool in (await session.list_tools()).tools:
            name = f"{server.name}__{tool.name}"
            function = {"name": name, "description": tool.description, "parameters": tool.inputSchema}
            self.listed.append({"type": "function", "function": function})
            self._sessions[name] = session, tool.name

    async def call(self, name: str, arguments: str) -> str:
        if name not in self._sessions:
            return f"Error: there is no tool {name}"
        session, tool = self._sessions[name]
        try:
            result = await session.call_tool(tool, json.loads(arguments))
        except (McpError, ValueError) as error:
            return f"Error: {error}"
        text = "\n".join(block.text for block in result.content if block.type == "text")
        return f"Error: {text}" if result.isError else text


def run_loop(task: Task, world: World, model: Model) -> Outcome:
    return asyncio.run(_run(task, world, model))


async def _run(task: Task, world: World, model: Model) -> Outcome:
    outcome, tools = Outcome(), Tools()
    messages: list[dict[str, Any]] = [{"role": "system", "content": SYSTEM.format(USER, world.folder)}]
    async with AsyncExitStack() as stack:
        with STARTING:
            for server in servers(world, task.servers):
                await tools.start(server, world, stack)
        for turn in task.turns:
            messages.append({"role": "user", "content": turn})
            outcome.end_request(*await _serve(messages, tools, model, outcome))
    return outcome


async def _serve(messages: list[dict[str, Any]], tools: Tools, model: Model, outcome: Outcome) -> tuple[str, str]:
    """The status and the answer of one request. The answer is all that the model said on the way."""
    said = []
    for _ in range(ROUNDS):
        request = Request("loop", {"messages": list(messages), "tools": tools.listed})
        written = await asyncio.to_thread(model, request)
        if written is None:
            break
        reply = json.loads(written)
        said.append(reply["text"])
        outcome.tokens += request.tokens + tokens(reply["text"])
        outcome.tokens += sum(tokens(f"{call['name']} {call['arguments']}") for call in reply["calls"])
        if not reply["calls"]:
            messages.append({"role": "assistant", "content": reply["text"]})
            return "done", "\n".join(said).strip()
        calls = {f"call_{len(messages)}_{number}": call for number, call in enumerate(reply["calls"])}
        listed = [{"id": name, "type": "function", "function": call} for name, call in calls.items()]
        messages.append({"role": "assistant", "content": reply["text"] or None, "tool_calls": listed})
        for name, call in calls.items():
            result = await tools.call(call["name"], call["arguments"])
            messages.append({"role": "tool", "tool_call_id": name, "content": result})
    return "failed", "\n".join(said).strip()
