"""Lines of `toolcell items` to and from Python's values. docs/line-protocol.md describes the lines."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from ._types import Audio, Image, JsonObject, Observation, OutputItem, Text, Usage

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Record = TypeVar("Record", bound="DataclassInstance")


@dataclass(frozen=True)
class JsonText:
    """A value that has been made JSON already."""

    data: bytes


def _as_json_value(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):  # The providers' own packages give calls as pydantic models.
        return value.model_dump(mode="json", exclude_none=True)
    raise TypeError(f"a {type(value).__name__} cannot be sent to toolcell as JSON")


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_json_value)


def encode(line: JsonObject) -> bytes:
    """Leaves out the fields that are None. A `value` must be `JsonText`."""
    fields = {name: value for name, value in line.items() if value is not None}
    value: JsonText | None = fields.pop("value", None)
    head = _encoder.encode(fields).encode(errors="replace")
    return head + b"\n" if value is None else b'%b,"value":%b}\n' % (head[:-1], value.data)


def read(kind: type[Record], fields: JsonObject, **converted: object) -> Record:
    """Makes a dataclass of the fields that it knows, since lines may gain others."""
    return kind(**{name: fields[name] for name in kind.__dataclass_fields__ if name in fields} | converted)


_item_kinds: dict[str, type[OutputItem]] = {"text": Text, "image": Image, "audio": Audio}


def read_item(fields: JsonObject) -> OutputItem:
    return read(_item_kinds[fields["type"]], fields)


def read_observation(fields: JsonObject) -> Observation:
    items = [read_item(item) for item in fields["items"]]
    return read(Observation, fields, items=items, usage=read(Usage, fields["usage"]))


def read_mcp_approval(line: JsonObject) -> JsonObject:
    """A program asks about an MCP server's tool in the form of the Responses API. This gives the form of a script's."""
    namespace = f"mcp__{line['server_label']}"
    tool = script_name(f"{namespace}__{line['name']}")
    # The item does not name its call.
    fields = {"kind": "approval", "call_id": line["id"], "namespace": namespace, "tool": tool}
    return line | fields | {"arguments": json.loads(line["arguments"])}


def script_name(name: str) -> str:
    """A tool's name as scripts and policies spell it."""
    return re.sub(r"^\d|[^\w$]", "_", name, flags=re.ASCII)
