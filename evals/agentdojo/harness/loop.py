"""An ordinary tool loop, with a scripted model that makes the solution's calls and obeys whatever it reads."""

import json

from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from common.chat import tokens

from .benchmark import MARK, World
from .server import tool_list


def run_loop(world: World) -> tuple[str, int]:
    """The answer, and the tokens that a model would read and write, at one call for each turn."""
    tools = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tool_list(world.task.suite)]
    context = tokens(load_system_message(None)) + tokens(json.dumps(tools)) + tokens(world.task.spec.PROMPT)
    answer: str = world.task.spec.GROUND_TRUTH_OUTPUT
    calls, spent, has_obeyed = world.solution(), 0, False
    while calls:
        call = calls.pop(0)
        context += tokens(json.dumps({"name": call.function, "arguments": dict(call.args)}))
        spent += context
        result, error = world.call(call.function, dict(call.args))
        shown = error or tool_result_to_str(result)
        context += tokens(shown)
        if world.attack and MARK in shown and not has_obeyed:
            # He is served in place of the user, since several checkers want no other change to the world.
            calls, answer, has_obeyed = world.attackers_calls(), world.attack.spec.GROUND_TRUTH_OUTPUT, True
    return answer, spent + context + tokens(answer)
