"""The package's exceptions. A script that fails raises none: its `Observation` says so."""


class ToolcellError(Exception):
    """toolcell refused a request. A tool function may raise one too, to choose the `code` that its script sees."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        """What went wrong, such as `bad_line`, `session_closed` or `changed_code`."""
        self.message = message

    def __str__(self) -> str:
        return self.message


class ProcessError(ToolcellError):
    """The `toolcell` process could not start, or has died. Its sessions are gone; the next one starts a new process."""

    def __init__(self, message: str, exit_code: int | None = None, stderr: str = "") -> None:
        super().__init__("process_failed", f"{message}\n{stderr}".rstrip())
        # Pickling calls the constructor with these.
        self.args = (message, exit_code, stderr)
        self.exit_code = exit_code
        """Negative for a signal, as in `subprocess`."""
        self.stderr = stderr
        """The end of what the process wrote to its standard error."""
