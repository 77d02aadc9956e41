"""Agents that prompt injection cannot take over.

This package is a thin client of the `bactrian` binary, which plans, labels, checks and records. Start with `Agent`.
"""

from . import events
from ._agent import Agent, Chat
from ._context import RunContext
from ._contract import Contract, LabelRule, Store, When
from ._errors import BactrianError, ToolError
from ._models import Message, ModelReply, ModelRequest, ModelSettings, Record, Replay
from ._options import Limits, RunLimits, RunOptions, Settings, Trusted
from ._outcome import Action, Approval, Decision, Label, ModelUsage, Outcome, Reason, Usage
from ._plan import CallReport, Check, Plan, Risk, Trifecta
from ._reports import Audit, Page, Pause, RunSummary
from ._stream import RunStream
from ._tools import Tool
from .events import Event

__all__ = [
    "Action",
    "Agent",
    "Approval",
    "Audit",
    "BactrianError",
    "CallReport",
    "Chat",
    "Check",
    "Contract",
    "Decision",
    "Event",
    "Label",
    "LabelRule",
    "Limits",
    "Message",
    "ModelReply",
    "ModelRequest",
    "ModelSettings",
    "ModelUsage",
    "Outcome",
    "Page",
    "Pause",
    "Plan",
    "Reason",
    "Record",
    "Replay",
    "Risk",
    "RunContext",
    "RunLimits",
    "RunOptions",
    "RunStream",
    "RunSummary",
    "Settings",
    "Store",
    "Tool",
    "ToolError",
    "Trifecta",
    "Trusted",
    "Usage",
    "When",
    "events",
]
