class BackfillError(Exception):
    """A failure whose message is complete, with the exit code that the tap would give it."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code
