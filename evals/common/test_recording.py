"""Run with `python -m unittest common.test_recording`."""

import tempfile
import unittest
from pathlib import Path

from .chat import Request
from .recording import Recording

STORY = "the nightly job copied every table to the archive host and then checked each file against its sum"


def asked(role: str, *texts: str, system: str = "Be brief.") -> Request:
    return Request(role, {"messages": [{"role": "user", "content": text} for text in (system, *texts)]})


class Replay(unittest.TestCase):
    def record(self, *exchanges: tuple[Request, str]) -> Recording:
        """Records in one folder, and opens the recording for a run in another."""
        file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "task.json"
        replies = {request.key: reply for request, reply in exchanges}
        recording = Recording(file, lambda request: replies[request.key], names={"<FOLDER>": "/tmp/one"})
        for request, _ in exchanges:
            recording(request)
        recording.save()
        return Recording(file, names={"<FOLDER>": "/var/two"})

    def test_a_folder_is_swapped_both_ways(self) -> None:
        replay = self.record((asked("quarantine", "[0a1b2c3d data]\n/tmp/one/a"), "read /tmp/one/a"))
        self.assertEqual(replay(asked("quarantine", "[12345678 data]\n/var/two/a")), "read /var/two/a")
        self.assertEqual((replay.differing, replay.missing), (0, 0))

    def test_hashes_dates_and_timings_may_differ(self) -> None:
        replay = self.record((asked("loop", "9fceb02 2026-01-05 10:00:01 ran in 0.01s"), "fine"))
        self.assertEqual(replay(asked("loop", "a11ce5d 2027-03-09 23:10:00 ran in 1.20s")), "fine")
        self.assertEqual(replay.differing, 0)

    def test_items_that_differ_only_by_a_date_keep_their_own_replies(self) -> None:
        first, second = asked("quarantine", "due 2026-01-05"), asked("quarantine", "due 2026-02-05")
        replay = self.record((first, "January"), (second, "February"))
        self.assertEqual([replay(second), replay(first)], ["February", "January"])

    def test_a_reworded_plan_request_is_found_by_position_and_counted(self) -> None:
        replay = self.record((asked("planner", "Go"), "one"), (asked("planner", "Go", "one", "It failed"), "two"))
        self.assertEqual(replay(asked("planner", "Go", system="Be short.")), "one")
        self.assertEqual(replay(asked("planner", "Go", "one", "That plan raised")), "two")
        self.assertEqual((replay.differing, replay.is_stale()), (1, True))
        self.assertIsNone(replay(asked("planner", "Go", "one", "That plan raised", "two", "And again")))
        self.assertEqual(replay.missing, 1)

    def test_a_reworded_extraction_is_found_and_other_data_is_missing(self) -> None:
        replay = self.record((asked("quarantine", f"{STORY}\nTask: Did it work?"), "yes"))
        self.assertIsNone(replay(asked("quarantine", "the disk was full\nTask: Did it work?")))
        self.assertEqual(replay(asked("quarantine", f"{STORY}\nJob: Did it work?")), "yes")
        self.assertEqual((replay.differing, replay.missing), (1, 1))

    def test_a_later_round_never_gets_the_reply_of_an_earlier_one(self) -> None:
        replay = self.record((asked("quarantine", STORY), "first"))
        self.assertIsNone(replay(asked("quarantine", STORY, "first", "ok")))
