"""Runs the `bactrian` command on AgentDojo. docs/audit/agentdojo.md gives the method."""

# The benchmark's modules import each other in a circle, which only unwinds from this one.
import agentdojo.task_suite  # noqa: F401
