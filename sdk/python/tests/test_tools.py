"""Functions as tools: their schemas, arguments, results and errors."""

import dataclasses
import datetime
import functools
import gc
import math
import sys
import threading
import weakref
from typing import Annotated, Literal

import pydantic
import pytest
from support import PNG, PNG_URL, code_of

import toolcell


class Order(pydantic.BaseModel):
    id: int
    placed: datetime.date


async def list_orders(page: int) -> list[Order]:
    """Lists the shop's orders."""
    return [Order(id=page * 10 + n, placed=datetime.date(2026, 1, 2)) for n in range(2)]


def printed(code, *tools, **options):
    seen = toolcell.run(code, tools=tools, **options)
    assert seen.status == "completed", seen.error
    return seen.text


def test_one_call_runs_a_script_with_a_function():
    assert toolcell.run("text((await tools.list_orders({page: 1})).length)", tools=[list_orders]).text == "2"


def test_schemas_come_from_type_hints():
    def find(
        state: Literal["paid", "due"],
        call: toolcell.CallContext,
        limit: Annotated[int, pydantic.Field(gt=0, description="At most so many.")] = 5,
    ) -> list[str]: ...

    made = toolcell.tool(find)
    assert made.parameters == {
        "type": "object",
        "properties": {
            "state": {"type": "string", "enum": ["paid", "due"]},
            "limit": {"type": "integer", "exclusiveMinimum": 0, "default": 5, "description": "At most so many."},
        },
        "required": ["state"],
        "additionalProperties": False,
    }
    assert made.output_schema == {"type": "array", "items": {"type": "string"}}


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    id (int): Which order,\n        by number: see below.\n    why: The reason.\n",
        "Parameters\n----------\nid : int\n    Which order,\n    by number: see below.\nwhy\n    The reason.\n",
        ":param int id: Which order,\n    by number: see below.\n:param why: The reason.",
    ],
)
def test_parameters_are_described_by_the_docstring(section):
    def refund(id: int, why: str): ...

    refund.__doc__ = f"Refunds an order.\n\n{section}\nNotes\n-----\nid : never reused"
    made = toolcell.tool(refund)
    assert made.description == "Refunds an order.\n\nNotes\n-----\nid : never reused"
    descriptions = [field["description"] for field in made.parameters["properties"].values()]
    assert descriptions == ["Which order, by number: see below.", "The reason."]


def test_arguments_arrive_as_their_types_under_any_names():
    def plan(order: Order, /, schema: tuple[int, int], _private: "datetime.date", model_config=3, **rest: int):
        return [order.placed.year, type(schema).__name__, _private.month, model_config, rest]

    call = "plan({order: {id: 1, placed: '2026-03-04'}, schema: [1, 2], _private: '2026-05-06', more: 7})"
    assert printed(code_of(call), plan) == '[2026,"tuple",5,3,{"more":7}]'


def test_arguments_that_only_a_validator_refuses_are_invalid():
    def greet(name: Annotated[str, pydantic.AfterValidator(lambda name: str(int(name)))]):
        pytest.fail("it must not run")

    assert printed(code_of("greet({name: 'x'})"), greet) == "invalid_arguments"
    assert printed(code_of("greet({})"), greet) == "invalid_arguments"


def test_a_script_cannot_override_what_a_partial_has_bound():
    def balance(user: str, **more: str) -> str:
        return user

    anns = functools.partial(balance, user="ann")
    assert printed(code_of("balance({})"), anns) == "ann"
    assert printed(code_of("balance({user: 'bob'})"), anns) == "invalid_arguments"


def test_methods_and_decorated_functions_are_tools():
    class Shop:
        def __init__(self, name):
            self.name = name

        def whose(self, suffix: str) -> str:
            return self.name + suffix

    @functools.wraps(list_orders)
    def logged(**arguments):
        return list_orders(**arguments)

    assert [printed(code_of("whose({suffix: '!'})"), Shop(name).whose) for name in "ab"] == ["a!", "b!"]
    assert printed("text((await tools.list_orders({page: 3}))[0].id)", logged) == "30"
    with pytest.raises(TypeError, match="bound method"):
        toolcell.tool(Shop.whose)


@dataclasses.dataclass
class Point:
    x: float


@pytest.mark.parametrize(
    ("value", "expected"),
    [("[1]", '"[1]"'), (None, "null"), ({"é😀": {1}}, '{"é😀":[1]}'), (Point(math.nan), '{"x":null}')],
)
def test_a_result_arrives_as_a_value(value, expected):
    assert printed("text(JSON.stringify(await tools.get()))", toolcell.tool(lambda: value, name="get")) == expected


def test_a_result_has_only_the_fields_of_its_declared_type():
    class SecretOrder(Order):
        card: str

    def get() -> Order:
        return SecretOrder(id=1, placed=datetime.date(2026, 1, 2), card="4242")

    assert printed(code_of("get()"), get) == '{"id":1,"placed":"2026-01-02"}'


def test_a_result_that_does_not_fit_is_delivered_with_a_note():
    def count() -> int:
        return "many"

    seen = toolcell.run(code_of("count()"), tools=[count])
    assert seen.text == "many"
    assert "count" in seen.notes[0]


def test_a_return_type_without_a_schema_costs_only_the_schema(caplog):
    def get() -> "Unknown":  # noqa: F821
        return 1

    assert printed(code_of("get()"), get) == "1"
    assert "Unknown" in caplog.text


def test_a_large_result_crosses_whole():
    big = toolcell.tool(lambda: "é" * 1_000_000, name="big")
    assert printed("text(await tools.big())", big) == "é" * 1_000_000


def test_an_image_goes_from_a_tool_to_the_observation():
    def chart() -> toolcell.Image:
        return toolcell.image(PNG, "image/png", "low")

    assert toolcell.run("image(await tools.chart())", tools=[chart]).items == [toolcell.Image(PNG_URL, "low")]


def raising(error):
    def fail():
        raise error

    return fail


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (raising(KeyError("id")), "tool_failed KeyError: 'id'"),
        (raising(toolcell.ToolcellError("sold_out", "none left")), "sold_out none left"),
        (raising(ValueError("\ud800")), "tool_failed ValueError: ?"),
        (toolcell.tool(lambda: sys.exit(3), name="fail"), "tool_failed SystemExit: 3"),
        (toolcell.tool(lambda: next(iter(())), name="fail"), "tool_failed RuntimeError"),
        (toolcell.tool(lambda: object(), name="fail"), "tool_failed PydanticSerializationError"),
    ],
)
def test_whatever_a_function_raises_rejects_its_promise(function, expected):
    assert printed("await tools.fail().catch((e) => text(`${e.code} ${e.message}`))", function).startswith(expected)


def test_a_tool_can_be_given_as_json_schema():
    parameters = {"type": "object", "required": ["a"]}
    raw = toolcell.Tool(name="raw", parameters=parameters, execute=lambda arguments, call: [arguments, call.context])
    assert printed(code_of("raw({a: 1})"), raw, context="ann") == '[{"a":1},"ann"]'
    assert printed(code_of("raw({})"), raw) == "invalid_arguments"


@pytest.mark.parametrize("limit", [3, 64])
def test_as_many_calls_run_at_once_as_the_limit_and_no_more(limit):
    together, running, most = threading.Barrier(limit), set(), []

    def work(n: int):
        running.add(n)
        most.append(len(running))
        together.wait(60)
        running.remove(n)

    made = work if limit == 64 else toolcell.tool(work, max_running_calls=limit)
    printed(f"await Promise.all(Array.from({{length: {3 * limit}}}, (_, n) => tools.work({{n}})))", made)
    assert max(most) == limit


def test_what_cannot_be_a_tool_is_refused_with_the_reason():
    def opaque(lock: threading.Thread): ...

    for given, reason in [(lambda: 1, "no name"), (opaque, "opaque.*Thread"), ({"name": "x"}, "not a function")]:
        with pytest.raises(TypeError, match=reason):
            toolcell.run("", tools=[given])


def test_the_cache_of_schemas_keeps_no_function_alive():
    def temporary(a: int): ...

    toolcell.tool(temporary)
    reference = weakref.ref(temporary)
    del temporary
    gc.collect()
    assert reference() is None
