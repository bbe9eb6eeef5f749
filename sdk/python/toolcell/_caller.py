"""Runs the application's functions where it expects them to run: in its context, on its event loop, or on a thread."""

import asyncio
import contextvars
import functools
import inspect
import os
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

from ._types import MaybeAwaitable, OutputItem

T = TypeVar("T")

MAX_THREADS = 1024
"""Sync functions at once, in all sessions. Further calls wait for a thread."""

application_loop: contextvars.ContextVar[asyncio.AbstractEventLoop | None]
"""Set while a request comes from another event loop than the host's, as an adapter's do."""
application_loop = contextvars.ContextVar("toolcell_application_loop", default=None)


@functools.cache
def _threads() -> ThreadPoolExecutor:
    """asyncio's own pool has a few threads for each core, which one script's slow calls would take from everybody."""
    return ThreadPoolExecutor(MAX_THREADS, "toolcell-tool")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.cache_clear)


async def resolved(result: MaybeAwaitable[T]) -> T:
    return cast("T", await result if inspect.isawaitable(result) else result)


def _without_stop_iteration(function: Callable[..., T], *arguments: object) -> T:
    try:
        return function(*arguments)
    except StopIteration as error:
        # A future refuses to hold it, and would then never be done.
        raise RuntimeError("the function raised StopIteration") from error


async def call_function(function: Callable[..., MaybeAwaitable[T]], *arguments: object) -> T:
    """Calls a function of the application's, sync or async, without blocking the event loop."""
    loop = asyncio.get_running_loop()
    result: MaybeAwaitable[T]
    if inspect.iscoroutinefunction(function):
        result = function(*arguments)
    else:
        in_context = contextvars.copy_context().run
        result = await loop.run_in_executor(_threads(), in_context, _without_stop_iteration, function, *arguments)
    if not inspect.isawaitable(result):
        return result
    home = application_loop.get() or loop
    if home is loop:
        return cast("T", await result)
    return cast("T", await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(resolved(result), home)))


def check_listener(name: str, listener: object) -> None:
    if inspect.iscoroutinefunction(listener):
        raise TypeError(f"{name} is never awaited, so it must not be async: it can put its value on an asyncio.Queue")


class Caller:
    """Whoever started a script or program.

    All sessions' lines come from one pipe, so what is done for a caller is put back among the caller's context
    variables. Otherwise a tool would see those of whoever started the process.
    """

    def __init__(self, context: object = None, on_output: Callable[[OutputItem], None] | None = None) -> None:
        self.context = context
        self.on_output = on_output
        self.variables = contextvars.copy_context()
        self.started_script = False
        """Whether the request is an `exec` whose script has started, and so may outlive the reply."""

    def start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        return self.variables.run(asyncio.create_task, work)

    def notify(self, listener: Callable[[T], None], value: T) -> None:
        """What the listener raises goes to its event loop's exception handler, and loses no line."""
        loop = self.variables.get(application_loop)
        if loop is None or loop.is_closed():
            asyncio.get_running_loop().call_soon(listener, value, context=self.variables)
        else:
            loop.call_soon_threadsafe(listener, value, context=self.variables.copy())
