"""Runs each line of input, a plan as a JSON string, and replies with what it printed and the class that it raised."""

import io
import json
import math
import re
import signal
import sys
from datetime import date, datetime, timedelta
from functools import partial


class Endless(BaseException):
    """No plan catches this."""


def interrupt(*_):
    raise Endless


signal.signal(signal.SIGVTALRM, interrupt)
for line in sys.stdin:
    printed, raised = io.StringIO(), None
    names = {"json": json, "math": math, "date": date, "datetime": datetime, "timedelta": timedelta}
    signal.setitimer(signal.ITIMER_VIRTUAL, 1)
    try:
        exec(json.loads(line), {**names, "print": partial(print, file=printed)})  # noqa: S102
    except (Exception, Endless) as error:  # noqa: BLE001
        raised = "re.error" if isinstance(error, re.error) else type(error).__name__
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(json.dumps([printed.getvalue(), raised]), flush=True)
