"""Tools: functions that scripts can call."""

from __future__ import annotations

import base64
import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypedDict, overload

from ._caller import call_function
from ._types import CallContext, Image, ImageDetail, JsonObject, MaybeAwaitable

if TYPE_CHECKING:
    from typing_extensions import Unpack

ApprovalPredicate: TypeAlias = Callable[[JsonObject, CallContext], MaybeAwaitable[bool]]


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A tool whose schemas are given as JSON Schema. `tool` makes one of a function's type hints instead."""

    name: str
    execute: Callable[[JsonObject, CallContext], object]
    """Takes the arguments, and returns what pydantic can write as JSON. Raising rejects the script's promise."""
    description: str = ""
    parameters: JsonObject | None = None
    """Without it, any object is accepted."""
    output_schema: JsonObject | None = None
    """Tells the model what to expect. A result that does not fit is delivered with a note."""
    needs_approval: bool | ApprovalPredicate = False
    """Whether `on_approval` must agree to a call first, or a function of the arguments and the call that says so."""
    max_running_calls: int = 64
    """How many calls may run at once. Further calls wait."""
    defer_loading: bool = False
    """Keeps the declaration out of the prompt until a search finds it."""


class ToolOptions(TypedDict, total=False):
    """The fields of `Tool` that `tool` can override."""

    name: str
    description: str
    needs_approval: bool | ApprovalPredicate
    max_running_calls: int
    defer_loading: bool


@overload
def tool(function: Callable[..., object], /, **options: Unpack[ToolOptions]) -> Tool: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[..., object]], Tool]: ...
def tool(
    function: Callable[..., object] | None = None, /, **options: Unpack[ToolOptions]
) -> Tool | Callable[[Callable[..., object]], Tool]:
    """Makes a tool of a function, sync or async, with schemas from its type hints and docstring.

    It is a decorator too. A function that needs no options can be given to a session as it is.
    """
    if function is None:
        return functools.partial(tool, **options)
    # Importing pydantic takes longer than starting toolcell, so a program without tools is spared it.
    from ._signature import signature_of

    signature = signature_of(function)

    async def execute(arguments: JsonObject, call: CallContext) -> object:
        bound = signature.bind(function, signature.parse(arguments), call)
        return signature.write_result(await call_function(bound))

    predicate = options.get("needs_approval")
    if callable(predicate):
        # The predicate judges what the function will get, after defaults and conversions.
        async def needs_approval(arguments: JsonObject, call: CallContext) -> bool:
            return await call_function(predicate, signature.parse(arguments), call)

        options["needs_approval"] = needs_approval

    options.setdefault("name", signature.name)
    options.setdefault("description", signature.description)
    if not options["name"].isidentifier() and options["name"] == signature.name:
        raise TypeError(f"{function!r} has no name that a script could use: give it one, as in tool(f, name='add')")
    return Tool(execute=execute, parameters=signature.parameters, output_schema=signature.output_schema, **options)


def image(data: bytes, media_type: str, detail: ImageDetail = "high") -> Image:
    """A tool's result that a script can show to the model with `image(result)`."""
    return Image(f"data:{media_type};base64,{base64.b64encode(data).decode()}", detail)


def as_tools(given: Iterable[Tool | Callable[..., object]]) -> list[Tool]:
    if isinstance(given, dict | Tool) or callable(given):
        raise TypeError("tools must be a list, as in [add, tool(refund, name='pay_back')]")
    return [one if isinstance(one, Tool) else tool(one) for one in given]


def declaration_of(declared: Tool) -> JsonObject:
    schemas = {"parameters": declared.parameters, "output_schema": declared.output_schema}
    return {
        "type": "function",
        "name": declared.name,
        "description": declared.description,
        "require_approval": bool(declared.needs_approval),
        "max_running_calls": declared.max_running_calls,
        "defer_loading": declared.defer_loading,
        "allowed_callers": ["direct", "programmatic"],
        **{field: schema for field, schema in schemas.items() if schema is not None},
    }
