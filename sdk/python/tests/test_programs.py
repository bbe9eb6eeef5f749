"""Programs, which outlive their process."""

import asyncio
from pathlib import Path

import pytest
from support import MAIL_SERVER, Hanging, start_python

import toolcell

SAMPLE = Path(__file__).parents[1] / "samples" / "durable_program.py"


class InMemory:
    def __init__(self):
        self.saved = []

    async def load(self, program_id):
        return self.saved

    async def save(self, program_id, checkpoint):
        self.saved.append(checkpoint)


def test_the_sample_resumes_in_another_process_without_charging_again(tmp_path):
    with start_python(SAMPLE, tmp_path / "orders.db") as first:
        assert first.stdout.readline() == "charging 1250 cents for order 7\n"
        assert first.stdout.readline() == "ship {'order': 7}? [y/n]\n"
        first.kill()
    with start_python(SAMPLE, tmp_path / "orders.db") as second:
        assert second.communicate("y\n")[0] == "ship {'order': 7}? [y/n]\ncharged 1250, shipped 7\n"


async def test_a_cancelled_program_resumes_and_its_open_call_has_an_unknown_outcome():
    hanging, store, counted = Hanging(), InMemory(), []

    def count(call: toolcell.CallContext) -> int:
        counted.append(call.context)
        return len(counted)

    code = "text(await tools.count()); await tools.hang().catch((error) => text(error.code))"
    async with toolcell.Host() as host, host.session(tools=[count, hanging.hang]) as session:
        running = asyncio.create_task(session.run_program(code, id="p", store=store, context="ann"))
        await hanging.started.wait()
        with pytest.raises(toolcell.ToolcellError, match="running already"):
            await session.run_program(code, id="p", store=store)
        running.cancel()
        await hanging.cancelled.wait()
        assert await session.run_program(code, id="p", store=store) == toolcell.ProgramResult(
            "completed", "1\noutcome_unknown"
        )
    assert counted == ["ann"]


async def test_a_program_that_is_cancelled_while_it_saves_is_resumed_from_that_checkpoint():
    saving, paid = asyncio.Event(), []
    pay = toolcell.tool(lambda: paid.append(1), name="pay")
    code = "await tools.pay().catch((error) => text(error.code))"
    async with toolcell.Host() as host, host.session(tools=[pay]) as session:

        class Slow(InMemory):
            async def save(self, program_id, checkpoint):
                saving.set()
                for _ in range(3):
                    await session.cells()
                self.saved.append(checkpoint)

        store = Slow()
        running = asyncio.create_task(session.run_program(code, id="p", store=store))
        await saving.wait()
        running.cancel()
        await asyncio.sleep(0)
        assert (await session.run_program(code, id="p", store=store)).result == "outcome_unknown"
    sequences = [checkpoint["sequence"] for checkpoint in store.saved]
    assert (running.cancelled(), paid, sorted(set(sequences))) == (True, [], sequences)


async def test_no_tool_starts_until_its_checkpoint_is_stored():
    class Full(InMemory):
        def save(self, program_id, checkpoint):
            raise OSError("disk full")

    hanging = Hanging()
    async with toolcell.Host() as host, host.session(tools=[hanging.hang]) as session:
        with pytest.raises(toolcell.ToolcellError, match="disk full") as raised:
            await session.run_program("await tools.hang()", id="p", store=Full())
    assert raised.value.code == "checkpoint_not_stored"
    assert not hanging.started.is_set()


async def test_checkpoints_that_do_not_fit_are_refused():
    store, foreign = InMemory(), InMemory()
    foreign.saved.append({"type": "toolcell.close"})
    async with toolcell.Host() as host, host.session() as session:
        await session.run_program("text(1)", id="p", store=store)
        for source, code in [(store, "changed_code"), (foreign, "bad_checkpoint")]:
            with pytest.raises(toolcell.ToolcellError) as raised:
                await session.run_program("text(2)", id="p", store=source)
            assert raised.value.code == code


async def test_closing_its_session_stops_a_program():
    hanging = Hanging()
    async with toolcell.Host() as host:
        async with host.session(tools=[hanging.hang]) as session:
            running = asyncio.create_task(session.run_program("await tools.hang()", id="p", store=InMemory()))
            await hanging.started.wait()
        with pytest.raises(toolcell.ToolcellError, match="closed"):
            await running


def test_a_predicate_is_asked_about_a_tool_whose_name_scripts_spell_differently():
    pay = toolcell.tool(lambda: "paid", name="2-pay", needs_approval=lambda arguments, call: False)
    with toolcell.blocking.Host() as host, host.session(tools=[pay]) as session:
        assert session.run_program("text(await tools.__pay())", id="p", store=InMemory()).result == "paid"


def test_a_programs_calls_are_approved_as_a_scripts_are():
    asked = []

    def approve(request, call):
        asked.append((request.tool, request.arguments))
        assert call.call_id
        return True

    pay = toolcell.tool(lambda cents: cents, name="pay", needs_approval=lambda arguments, call: arguments["cents"] > 9)
    options = {
        "tools": [pay],
        "mcp_servers": {"mail": MAIL_SERVER | {"allowed_callers": ["programmatic"], "require_approval": "always"}},
        "on_approval": approve,
        "on_elicitation": lambda request, call: {"to": "ann"},
    }
    code = """for (const cents of [1, 10]) await tools.pay({cents});
              text((await tools.mcp__mail__send({n: 1})).content[0].text)"""
    with toolcell.blocking.Host() as host, host.session(**options) as session:
        assert session.run_program(code, id="p", store=InMemory()).result == "ann"
    assert asked == [("pay", {"cents": 10}), ("mcp__mail__send", {"n": 1})]
