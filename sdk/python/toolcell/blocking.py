"""`Host` and `Session` for code without asyncio. Any thread may use them.

Each method is that of the asyncio form, run on a thread of the package's. So are async tool functions.
"""

from __future__ import annotations

import atexit
import functools
import os
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from . import _host, _session
from ._loop_thread import block_on

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._options import SessionOptions

__all__ = ["Host", "Session", "default_host", "run"]

Wrapped = TypeVar("Wrapped", _host.Host, _session.Session)
P = ParamSpec("P")
T = TypeVar("T")


class _Blocking(Generic[Wrapped]):
    def __init__(self, wrapped: Wrapped) -> None:
        self._wrapped: Wrapped = wrapped

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        block_on(self._wrapped.close())


def _blocking(
    method: Callable[Concatenate[Wrapped, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[_Blocking[Wrapped], P], T]:
    @functools.wraps(method)
    def call(self: _Blocking[Wrapped], /, *arguments: P.args, **keywords: P.kwargs) -> T:
        return block_on(method(self._wrapped, *arguments, **keywords))

    return call


class Session(_Blocking[_session.Session]):
    """The blocking form of `toolcell.Session`. KeyboardInterrupt ends the script that is being waited for."""

    model_tools = _blocking(_session.Session.model_tools)
    answer = _blocking(_session.Session.answer)
    exec = _blocking(_session.Session.exec)
    wait = _blocking(_session.Session.wait)
    terminate = _blocking(_session.Session.terminate)
    run_program = _blocking(_session.Session.run_program)
    add_tools = _blocking(_session.Session.add_tools)
    remove_tools = _blocking(_session.Session.remove_tools)
    export_store = _blocking(_session.Session.export_store)
    import_store = _blocking(_session.Session.import_store)
    cells = _blocking(_session.Session.cells)
    sandbox_status = _blocking(_session.Session.sandbox_status)
    interrupt = _blocking(_session.Session.interrupt)
    close = _blocking(_session.Session.close)

    @property
    def closed(self) -> bool:
        """Whether it has been closed, or its process has died."""
        return self._wrapped.closed


class Host(_Blocking[_host.Host]):
    """The blocking form of `toolcell.Host`. After a fork, the child starts a process of its own."""

    def __init__(
        self, *, command: Sequence[str | os.PathLike[str]] | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(_host.Host(command=command, env=env))

    run = _blocking(_host.Host.run)
    close = _blocking(_host.Host.close)

    @property
    def pid(self) -> int | None:
        """The id of the process, while there is one."""
        return self._wrapped.pid

    def session(self, **options: Unpack[SessionOptions]) -> Session:
        """Opens a session. Close it, or use it in `with`."""
        return Session(block_on(self._wrapped.session(**options).__aenter__()))


default_host = Host()
"""The host of `run`, and of the adapters unless they are given another."""

run = default_host.run


@atexit.register
def _close_default_host() -> None:
    if default_host.pid is not None:
        default_host.close()
