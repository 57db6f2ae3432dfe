import os
import signal
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("LINEMILL_BUILD", Path(__file__).parents[2] / "build" / "release")).resolve()
os.environ["LINEMILL_BUILD"] = str(BUILD)
os.environ["PATH"] = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
# A sanitizer's report must not pass for one of the command's own exit statuses.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=66"
# With --log or --in-place, the process modes fork while another thread exists.
os.environ["TSAN_OPTIONS"] = "exitcode=66:atexit_sleep_ms=0:die_after_fork=0"

# A shell's background job ignores these, and the command would inherit that. A handler is not inherited.
for number in (signal.SIGINT, signal.SIGHUP):
    signal.signal(number, signal.default_int_handler)

pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
