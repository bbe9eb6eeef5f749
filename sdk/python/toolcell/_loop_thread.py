"""The one thread on whose event loop every blocking host runs, and the two ways of waiting for it."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from ._caller import application_loop

T = TypeVar("T")


class _LoopThread:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A fork has none of its parent's threads, and starts its own."""
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None

    def loop(self) -> asyncio.AbstractEventLoop:
        with self._starting:
            if self._thread is None:
                self._loop = asyncio.new_event_loop()
                self._thread = threading.Thread(target=self._loop.run_forever, name="toolcell", daemon=True)
                self._thread.start()
            return self._loop

    def is_current(self) -> bool:
        return self._thread is threading.current_thread()


_loop_thread = _LoopThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_loop_thread.forget)


async def _on_behalf_of(loop: asyncio.AbstractEventLoop | None, work: Coroutine[Any, Any, T]) -> T:
    application_loop.set(loop)
    return await work


def block_on(work: Coroutine[Any, Any, T]) -> T:
    """Runs `work` on the thread, and blocks until it is done. KeyboardInterrupt cancels it."""
    if _loop_thread.is_current():
        work.close()
        raise RuntimeError("an async tool or a listener must not use toolcell's blocking form, which would wait for it")
    future = asyncio.run_coroutine_threadsafe(_on_behalf_of(None, work), _loop_thread.loop())
    try:
        return future.result()
    finally:
        future.cancel()


async def await_on_thread(work: Coroutine[Any, Any, T]) -> T:
    """Runs `work` on the thread. The application's async functions that it calls run on the present event loop."""
    on_behalf = _on_behalf_of(asyncio.get_running_loop(), work)
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(on_behalf, _loop_thread.loop()))
