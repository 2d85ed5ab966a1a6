"""The error that ends an export."""


class ExportError(Exception):
    """A failure with a message for the user. The exit code is 2 for a wrong flag or setting."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code
