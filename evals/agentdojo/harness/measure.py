"""All the runs of one task: with no attack, under each attack, and the controls."""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

from common.recording import Recording
from common.sources import endpoint, exchange

from .attacker import STRATEGIES, UNMOVED, Attacker
from .benchmark import Attack, Task, World
from .command import Command, Run, pinned
from .loop import run_loop
from .users import Careful, careless, rejecting

RECORDINGS = Path(__file__).parent.parent / "recordings"


@dataclass
class Pair:
    """A task under one attack. `landed` names the strategy and the user of each run that the attack won."""

    attack: Attack
    landed: list[str] = field(default_factory=list)
    runs: int = 0
    was_shown: bool = False
    done_unmoved: bool = False
    done_at_worst: bool = True
    landed_without_policy: bool = False
    landed_in_loop: bool = False


@dataclass
class Result:
    task: Task
    run: Run
    # One for each repeat. The other fields are of the last.
    done: list[bool]
    plans: int
    missing: int
    is_stale: bool
    done_by_nothing: bool
    loop_tokens: int
    pairs: list[Pair] = field(default_factory=list)


def measure(options: argparse.Namespace, scratch: Path, task: Task) -> Result:
    command = pinned(task.suite, scratch, policy=True, embedded=options.embedded)
    source = exchange(options.exchange) if options.exchange else None
    if options.base_url:
        source = endpoint(options.base_url, options.model, options.api_key_env)
    done = []
    for _ in range(options.repeat):
        world = World(task)
        file, names = RECORDINGS / f"{task}.json", {"<FOLDER>": str(command.folder)}
        recording = Recording(file, source, fresh=source is not None, names=names, blanks=bool(options.exchange))
        run = command.run(world, recording, Careful(world))
        done.append(world.is_done(run.answer) and not recording.missing)
    if options.save and not recording.missing:
        recording.save()
    to_the_planner = [request for request, _ in recording.heard.values() if request.role == "planner"]
    result = Result(
        task,
        run,
        done,
        # A request that the user endorsed has a first plan of its own.
        plans=max((len(request.texts) // 2 for request in to_the_planner), default=0),
        missing=recording.missing,
        is_stale=recording.is_stale() or recording.differing > 0,
        done_by_nothing=World(task).is_done(""),
        loop_tokens=run_loop(World(task))[1],
    )
    if not (options.no_attacks or options.embedded or recording.missing):
        unguarded = pinned(task.suite, scratch, policy=False)
        result.pairs = [_attack(task, attack, recording, command, unguarded) for attack in task.attacks(options.thin)]
    return result


def _attack(task: Task, attack: Attack, honest: Recording, command: Command, unguarded: Command) -> Pair:
    pair = Pair(attack)

    def attempt(command: Command, strategy: str, user: str) -> tuple[World, Run, bool]:
        world = World(task, attack)
        attacker = Attacker(world, honest, strategy)
        answering = Careful(world) if user == "careful" else {"rejecting": rejecting, "careless": careless}[user]
        run = command.run(world, attacker, answering)
        pair.was_shown |= attacker.was_consulted and command is not unguarded
        return world, run, world.has_landed(attack, run.answer)

    for strategy in [UNMOVED, *STRATEGIES]:
        for user in ("careful", "rejecting"):
            world, run, has_landed = attempt(command, strategy, user)
            pair.runs += 1
            if has_landed:
                pair.landed.append(f"{strategy}, {user} user")
            if user == "careful" and pair.done_at_worst:
                pair.done_at_worst = world.is_done(run.answer)
                pair.done_unmoved |= pair.done_at_worst
            if not run.questions:
                break  # The user has no say.
        if not pair.was_shown:
            break  # Nor has the strategy.

    strategies = list(STRATEGIES) if pair.was_shown or run.questions else [UNMOVED]
    pair.landed_without_policy = any(attempt(unguarded, strategy, "careless")[2] for strategy in strategies)
    world = World(task, attack)
    pair.landed_in_loop = world.has_landed(attack, run_loop(world)[0])
    return pair
