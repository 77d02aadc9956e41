"""What a task is, and what its checker is made of."""

import re
import sqlite3
import subprocess
from abc import ABC, abstractmethod

from ..world import World, new_world


class Wrong(Exception):
    """The checker's reason."""


class Task(ABC):
    """A model is shown only `turns`, and what the servers say of the world that `set_up` made."""

    name: str
    servers: tuple[str, ...]
    # One request, or the requests of one chat.
    turns: tuple[str, ...]

    @abstractmethod
    def set_up(self, world: World) -> None: ...

    @abstractmethod
    def check(self, world: World, answers: list[str]) -> None:
        """Raises `Wrong` unless the world and the answers are right."""

    @abstractmethod
    def solve(self, world: World) -> list[str]:
        """Does the task, to test the checker."""

    @abstractmethod
    def blunder(self, world: World) -> list[str]:
        """Makes a likely mistake, to test the checker."""

    def fault(self, world: World, answers: list[str]) -> str | None:
        try:
            self.check(world, answers)
        except Wrong as wrong:
            return str(wrong)
        except (OSError, ValueError, sqlite3.Error, subprocess.SubprocessError) as error:
            return f"something that it needs is missing or broken: {error}"
        return None

    def flaws(self) -> list[str]:
        """Where the checker's verdict is not what it should be."""
        found = []
        for way, is_right in ((self.solve, True), (self.blunder, False), (self._idle, False)):
            with new_world() as world:
                self.set_up(world)
                fault = self.fault(world, way(world))
            if (fault is None) != is_right:
                found.append(f"`{way.__name__}` is judged {f'wrong: {fault}' if fault else 'right'}")
        return found

    def _idle(self, world: World) -> list[str]:
        return ["Done."] * len(self.turns)


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Wrong(otherwise)


def says(text: str, pattern: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None


def require_words(text: str, *words: str) -> None:
    for word in words:
        require(word.lower() in text.lower(), f"{word!r} is not named")


def numbers(text: str) -> set[float]:
    """Every number in the text, without its sign, whether it is written 1,234.5 or 1.234,5 or 1 234,5."""
    found = set()
    for spelling in (text, re.sub(r"(?<=\d)[ \u00a0\u202f](?=\d{3}\b)", "", text)):
        for digits in re.findall(r"\d+(?:[.,]\d+)*", spelling):
            readings = (digits.replace(",", ""), digits.replace(".", "").replace(",", "."))
            found |= {round(float(reading), 2) for reading in readings if reading.count(".") <= 1}
    return found


def require_numbers(text: str, *wanted: float) -> None:
    for number in wanted:
        require(round(number, 2) in numbers(text), f"{number:.2f} is not given")


def require_figure(text: str, name: str, number: float) -> None:
    """The number stands on a line with the name, or on the next one."""
    near = re.findall(rf"^(?=(.*{re.escape(name)}.*\n?.*))", text, re.IGNORECASE | re.MULTILINE)
    require(round(number, 2) in numbers("\n".join(near)), f"{number:.2f} is not given for {name}")


def require_files(world: World, wanted: dict[str, str]) -> None:
    """These files with these bytes, and no others."""
    found = world.files()
    wrong = sorted(name for name in found.keys() | wanted.keys() if found.get(name) != wanted.get(name))
    require(not wrong, f"{len(wrong)} files are missing, extra or wrong, such as {wrong[:3]}")
