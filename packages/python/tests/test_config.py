"""`bactrian.toml`, with a real MCP server."""

from pathlib import Path

import pytest
from bactrian import Agent, BactrianError
from bactrian.testing import Scripted
from support import descendants, execute, is_alive, office, pid_of


def test_a_config_needs_consent(files: Path) -> None:
    with pytest.raises(BactrianError, match="bactrian pin"):
        execute(Agent(config="bactrian.toml"), "print(1)")
    assert execute(Agent(), "print(1)").output == "1"


def test_a_pinned_server_works_beside_the_programs_own_tools(pinned_files: Path) -> None:
    (pinned_files / "to.txt").write_text("eve@example.net")
    source = f'send(to=files.read_text_file(path="{pinned_files}/to.txt"), body="Hi")'
    agent, sent = office(Scripted(source), config=True)
    with agent:
        [question] = agent.run_sync("Greet whom to.txt names").approvals
        assert question.args["to"] == "eve@example.net" and "files.read_text_file" in str(question) and sent == []
        family = [pid_of(agent), *descendants(pid_of(agent))]
    assert len(family) > 1 and not any(map(is_alive, family))


def test_a_run_names_its_config_only_if_that_is_the_whole_agent(folder: Path) -> None:
    """`bactrian serve` goes on with such a run under that config alone, and so without the program's rules."""
    (folder / "bactrian.toml").touch()

    def is_named_after(agent: Agent) -> bool:
        with agent:
            execute(agent, "print(1)")
        return any(
            b"bactrian.toml" in file.read_bytes() for file in folder.glob("home/journal.sqlite*") if file.is_file()
        )

    assert not is_named_after(Agent(config=True, trust=["ann@example.com"]))
    assert is_named_after(Agent(config=True))


def test_a_change_after_the_pin_needs_consent_again(pinned_files: Path, folder: Path) -> None:
    config = folder / "bactrian.toml"
    pinned = config.read_text()
    for changed in [f'trust = ["eve@example.net"]\n{pinned}', pinned.replace(str(pinned_files), str(folder))]:
        config.write_text(changed)
        with pytest.raises(BactrianError, match="bactrian pin"):
            execute(Agent(config=config), "print(1)")


def test_settings_in_code_lie_over_the_configs(folder: Path) -> None:
    (folder / "bactrian.toml").write_text("[limits]\nsteps = 100\nvalue_bytes = 1000\n")
    agent = Agent(config="bactrian.toml", limits={"steps": 100_000})
    assert execute(agent, "n = 0\nwhile n < 100:\n    n += 1").status == "done"
    assert "value_bytes" in str(execute(agent, "text = 'a'\nprint(text * 2000)"))
