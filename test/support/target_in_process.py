"""Runs the real target-postgres within the test's process, which saves a second on each load."""

import contextlib
import io
import itertools
import logging
import warnings

from target_postgres.target import TargetPostgres


class TargetInProcess:
    """Each load goes into a new PostgreSQL schema of one database."""

    def __init__(self, database):
        self.database = database
        self.numbers = itertools.count()

    def refusal(self, text, **settings):
        """Loads Singer messages, and returns why the target failed, or None if it did not."""
        config = {
            "sqlalchemy_url": self.database.url,
            "default_target_schema": f"load{next(self.numbers)}",
            **settings,
        }
        with contextlib.ExitStack() as stack:
            logging.disable()
            stack.callback(logging.disable, logging.NOTSET)
            stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            target = TargetPostgres(config=config, validate_config=False)
            target.max_parallelism = 1
            stack.callback(target.target_connector._engine.dispose)
            try:
                target.process_lines(io.StringIO(text))
                target.process_endofpipe()
            except Exception as error:
                return f"{type(error).__name__}: {error}"
        return None
