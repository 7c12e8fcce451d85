"""The suite itself must be unable to signal a stranger."""
import os
import select
import signal
from pathlib import Path

import pytest

from support.product import BUILD, Process

pytestmark = pytest.mark.no_counters


def test_an_ended_command_keeps_its_number_until_its_group_is_killed(here):
    process = here.start("sh", "-c", "sleep 600 & exit 3")
    assert process.wait(60) == 3
    assert Path(f"/proc/{process.pid}/stat").read_text().split()[2] == "Z"
    here.close()
    assert select.select([process.stdout], [], [], 60)[0] and process.stdout.read() == ""
    with pytest.raises(ChildProcessError):
        os.waitpid(process.pid, os.WNOHANG)


def test_no_signal_goes_to_a_number_that_was_given_up(monkeypatch):
    sent = []
    monkeypatch.setattr(os, "killpg", lambda *call: sent.append(call))
    process = Process(["sh", "-c", "kill -TERM $$"], start_new_session=True)
    assert process.wait() == -signal.SIGTERM
    os.waitpid(process.pid, 0)
    with pytest.raises(ChildProcessError):
        process.end()
    assert sent == []


def test_a_test_is_in_the_log_before_it_starts(request):
    assert request.node.nodeid in (BUILD / "tests-started.log").read_text()
