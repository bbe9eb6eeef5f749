"""The process: how it starts, dies, and ends with its parent."""

import asyncio
import os
import pickle
import platform
import signal
import subprocess
import sys

import pytest
from support import Hanging, family_of, is_running, start_python, wait_until_gone

import toolcell


async def test_a_death_during_a_call_fails_the_request_and_the_next_session_starts_anew():
    hanging = Hanging()
    command = ["sh", "-c", 'echo "last words" >&2; exec "$@"', "sh", os.environ["TOOLCELL_PROGRAM"]]
    async with toolcell.Host(command=command) as host:
        session = await host.session(tools=[hanging.hang])
        running = asyncio.create_task(session.exec("await tools.hang()"))
        await hanging.started.wait()
        family = family_of(host.pid)
        os.kill(host.pid, signal.SIGKILL)
        with pytest.raises(toolcell.ProcessError, match="signal 9\nlast words") as raised:
            await running
        assert pickle.loads(pickle.dumps(raised.value)).exit_code == -signal.SIGKILL
        await hanging.cancelled.wait()
        assert session.closed
        with pytest.raises(toolcell.ProcessError):
            await session.exec("")
        wait_until_gone(family)

        assert (await host.run("text(1)")).text == "1"
        family = family_of(host.pid)
    assert not is_running(family[0])
    wait_until_gone(family)
    with pytest.raises(toolcell.ToolcellError, match="host has been closed"):
        await host.session()


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["/no/such/program"], "could not be started"),
        (["sh", "-c", "echo 'no such image' >&2; exit 125"], "exit code 125\nno such image"),
        (["sh", "-c", "echo 'Welcome!'; exec cat"], "cannot be read.*Welcome!"),
    ],
)
async def test_a_command_that_is_not_toolcell_says_why(command, reason):
    async with toolcell.Host(command=command) as host:
        with pytest.raises(toolcell.ProcessError, match=reason):
            await host.session()


async def test_on_another_platform_only_a_command_works(monkeypatch):
    program = os.environ["TOOLCELL_PROGRAM"]
    monkeypatch.delenv("TOOLCELL_PROGRAM")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    with pytest.raises(toolcell.ProcessError, match=r"this is arm64.*command="):
        await toolcell.Host().session()
    async with toolcell.Host(command=[program]) as host:
        assert (await host.run("text(1)")).text == "1"


BUSY_PARENT = """
import os, sys, toolcell
def announce():
    if sys.argv[1] == "forks" and os.fork() == 0:
        os.read(0, 1)
        os._exit(0)
    print(toolcell.blocking.default_host.pid, flush=True)
try:
    toolcell.run("await tools.announce(); for (;;);", tools=[announce], limits={"cpu_seconds": 600})
except KeyboardInterrupt:
    print(toolcell.run("text('still here')").text)
"""


@pytest.mark.parametrize("habit", ["stays alone", "forks"])
def test_nothing_outlives_a_parent_that_is_killed_during_a_script(habit):
    with start_python("-c", BUSY_PARENT, habit) as parent:
        family = family_of(int(parent.stdout.readline()))
        parent.kill()
        assert len(family) >= 3
        wait_until_gone(family)


def test_ctrl_c_ends_the_script_and_not_the_host():
    with start_python("-c", BUSY_PARENT, "stays alone") as parent:
        family = family_of(int(parent.stdout.readline()))
        parent.send_signal(signal.SIGINT)
        assert parent.stdout.read() == "still here\n"
    wait_until_gone(family)


FORKING = """
import os, sys, toolcell
def one(): return 1
def serve():
    assert toolcell.run("text(await tools.one())", tools=[one]).text == "1"
    return toolcell.blocking.default_host.pid
parents = serve()
if os.fork() == 0:
    sys.exit(serve() == parents)
assert os.wait()[1] == 0 and serve() == parents
"""


def test_a_fork_starts_its_own_process_and_both_exit_quietly():
    flags = ["-W", "error::ResourceWarning"]
    done = subprocess.run([sys.executable, *flags, "-c", FORKING], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_program_without_tools_imports_no_library():
    code = "import sys, toolcell; toolcell.run(''); print({'pydantic', 'opentelemetry'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
