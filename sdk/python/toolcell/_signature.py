"""A function's type hints and docstring as schemas, and JSON as its arguments. All use of pydantic is here."""

import functools
import inspect
import logging
import sys
import typing
import weakref
from collections.abc import Callable
from inspect import Parameter
from types import SimpleNamespace
from typing import Any

import pydantic
import pydantic_core
from pydantic.json_schema import GenerateJsonSchema

from ._docstring import split_docstring
from ._errors import ToolcellError
from ._protocol import JsonText
from ._types import CallContext, JsonObject

logger = logging.getLogger("toolcell")
_any_value: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(Any)


class _WithoutTitles(GenerateJsonSchema):
    """A field's title only repeats its name, and would cost tokens."""

    def field_title_should_be_set(self, schema: object) -> bool:  # noqa: ARG002
        return False


def to_json(value: object, adapter: pydantic.TypeAdapter[Any] = _any_value) -> JsonText:
    return JsonText(adapter.dump_json(value, by_alias=True, warnings=False))


def _source_of(function: Callable[..., object]) -> Callable[..., object]:
    """The definition that has the hints and the docstring, behind any partial or decorator."""
    while isinstance(function, functools.partial):
        function = function.func
    return typing.cast("Callable[..., object]", inspect.unwrap(function))


def _resolve(annotation: object, function: Callable[..., object]) -> Any:
    """Evaluates one hint by itself, so that an unknown name in another cannot spoil it."""
    if annotation is Parameter.empty:
        return Any
    source = _source_of(function)
    names = getattr(source, "__globals__", None) or vars(sys.modules[source.__module__])
    return typing.get_type_hints(SimpleNamespace(__annotations__={"": annotation}), names, include_extras=True)[""]


def result_type_of(function: Callable[..., object]) -> tuple[pydantic.TypeAdapter[Any], JsonObject | None]:
    """How to write a function's results, and their schema. A tool works without one, so a failure is only logged."""
    try:
        adapter = pydantic.TypeAdapter(_resolve(inspect.signature(function).return_annotation, function))
        return adapter, adapter.json_schema(mode="serialization", schema_generator=_WithoutTitles) or None
    except (NameError, pydantic.PydanticUserError) as error:
        logger.warning("the model is not told what %r returns: %s", function, error)
        return _any_value, None


def _keyword_parser(parameters: list[Parameter]) -> pydantic.TypeAdapter[JsonObject]:
    """Validates an object as pydantic would the keyword arguments of a function with these parameters."""

    def collect(**arguments: object) -> JsonObject:
        return arguments

    by_keyword = [one if one.kind is one.VAR_KEYWORD else one.replace(kind=one.KEYWORD_ONLY) for one in parameters]
    collect.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    collect.__annotations__ = {one.name: one.annotation for one in parameters}
    return pydantic.TypeAdapter(collect)


class Signature:
    """It keeps no reference to its function, so that it can be cached for as long as the function lives."""

    def __init__(self, function: Callable[..., object]) -> None:
        source = _source_of(function)
        self.name: str = getattr(source, "__name__", "")
        # What a partial has bound is the application's choice, which a script must not override.
        self._bound = set(function.keywords) if isinstance(function, functools.partial) else set()
        parameters = [
            one.replace(annotation=_resolve(one.annotation, function))
            for one in inspect.signature(function).parameters.values()
            if one.name not in self._bound and one.kind is not one.VAR_POSITIONAL
        ]
        if parameters and parameters[0].name == "self":
            raise TypeError("it takes self: make the tool of a bound method, as in tool(shop.refund)")
        self._positional = [one.name for one in parameters if one.kind is one.POSITIONAL_ONLY]
        self._contexts = [
            one.name for one in parameters if CallContext in (one.annotation, *typing.get_args(one.annotation))
        ]
        self._parser = _keyword_parser([one for one in parameters if one.name not in self._contexts])
        self._result_adapter, self.output_schema = result_type_of(function)

        self.parameters = self._parser.json_schema(schema_generator=_WithoutTitles)
        self.description, notes = split_docstring(inspect.getdoc(source) or "", [one.name for one in parameters])
        for name, schema in self.parameters["properties"].items():
            if notes.get(name):
                schema.setdefault("description", notes[name])

    def parse(self, arguments: JsonObject) -> JsonObject:
        if taken := self._bound.intersection(arguments):
            raise ToolcellError("invalid_arguments", f"{min(taken)} cannot be passed")
        try:
            # From text, since a strict model takes a date or a tuple from JSON, but not from a str or a list.
            return self._parser.validate_json(pydantic_core.to_json(arguments))
        except pydantic.ValidationError as error:
            problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
            raise ToolcellError("invalid_arguments", "; ".join(problems)) from error

    def bind(self, function: Callable[..., object], parsed: JsonObject, call: CallContext) -> Callable[[], object]:
        keywords = parsed | dict.fromkeys(self._contexts, call)
        positional = [keywords.pop(name) for name in self._positional]
        return functools.partial(function, *positional, **keywords)

    def write_result(self, value: object) -> JsonText:
        return to_json(value, self._result_adapter)


_of_functions: weakref.WeakKeyDictionary[object, Signature] = weakref.WeakKeyDictionary()
_of_methods: weakref.WeakKeyDictionary[object, Signature] = weakref.WeakKeyDictionary()


def signature_of(function: Callable[..., object]) -> Signature:
    """Cached for functions and methods, since each conversation's session is usually given the same ones."""
    if not (inspect.isroutine(function) or isinstance(function, functools.partial) or hasattr(function, "__wrapped__")):
        # Another library's tool would run here without its schema, and perhaps without its guards.
        raise TypeError(f"a {type(function).__name__} is not a function: a framework's tools go through its code_mode")
    cache, key = (_of_methods, function.__func__) if inspect.ismethod(function) else (_of_functions, function)
    if key not in cache:
        try:
            cache[key] = Signature(function)
        except (NameError, TypeError, ValueError, pydantic.PydanticUserError) as error:
            raise TypeError(f"{function!r} cannot be a tool: {error}") from error
    return cache[key]
