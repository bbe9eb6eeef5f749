"""Code mode for agents: a model's scripts call your functions from a confined V8 cell.

`run` runs one script. `Host` and `Session` serve conversations under asyncio, and `toolcell.blocking` has the same
without it. `toolcell.openai_agents` and `toolcell.langchain` turn code mode on in those frameworks.
"""

from . import blocking
from ._errors import ProcessError, ToolcellError
from ._host import Host
from ._options import SessionOptions
from ._session import Session
from ._tools import Tool, image, tool
from ._types import (
    Answer,
    Approval,
    ApprovalRequest,
    Audio,
    CallContext,
    CellInfo,
    CheckpointStore,
    Elicitation,
    Image,
    Observation,
    OutputItem,
    ProgramResult,
    Question,
    SandboxStatus,
    Text,
    TokenRequest,
    ToolFormat,
    Usage,
)
from .blocking import run

__all__ = [
    "Answer",
    "Approval",
    "ApprovalRequest",
    "Audio",
    "CallContext",
    "CellInfo",
    "CheckpointStore",
    "Elicitation",
    "Host",
    "Image",
    "Observation",
    "OutputItem",
    "ProcessError",
    "ProgramResult",
    "Question",
    "SandboxStatus",
    "Session",
    "SessionOptions",
    "Text",
    "TokenRequest",
    "Tool",
    "ToolFormat",
    "ToolcellError",
    "Usage",
    "blocking",
    "image",
    "run",
    "tool",
]
