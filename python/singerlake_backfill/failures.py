"""Works out why a unit failed, and what the user can do about it."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from singerlake_backfill.logs import shortened

LOCK_MESSAGE = re.compile(
    r"could not set lock on file|conflicting lock is held"  # DuckDB
    r"|database (table |schema )?is locked|SQLITE_BUSY"  # SQLite
    r"|deadlock detected|due to lock timeout|could not obtain lock"  # PostgreSQL
    r"|deadlock found when|lock wait timeout exceeded"  # MySQL
    r"|was deadlocked on|lock request time out"  # SQL Server
    r"|number of waiters for this lock"  # Snowflake
    r"|(due to|tuple) concurrent(ly)? update|serializable isolation violation",
    re.IGNORECASE,
)
UNKNOWN_BATCH_MESSAGE = re.compile(
    r"(?i:unknown|unsupported|unexpected|unrecogni[sz]ed|unhandled|invalid) "
    r"(?i:singer |message|type|event).{0,40}\bBATCH\b"
    r"|\bBATCH\b.{0,40}(?i:not supported|not implemented|unsupported)"
    r"|(?i:does not|doesn't) support .{0,20}\bBATCH\b"
    r"|Unsupported batch encoding"
    # singer-python parses a message of an unknown type as None, and target-jsonl then uses it.
    r"|'NoneType' object has no attribute 'asdict'"
)
REMOVE_BATCH_CONFIG = (
    "Remove batch_config from the tap's config, and run the command with the same --work-dir"
)


class Cause(Enum):
    """In the order of precedence: if units fail for several causes, the first is explained."""

    TAP_SETTING = auto()
    TARGET_SETTING = auto()
    BATCH_REJECTED = auto()
    LOCK = auto()
    PERHAPS_BATCH = auto()  # The target was sent BATCH, and failed before it confirmed anything.
    OTHER = auto()

    def is_a_setting(self) -> bool:
        return self in (Cause.TAP_SETTING, Cause.TARGET_SETTING)

    def is_permanent(self) -> bool:
        """Returns whether another attempt would fail in the same way."""
        return self.is_a_setting() or self is Cause.BATCH_REJECTED


@dataclass(frozen=True)
class Failure:
    cause: Cause
    message: str


def tap_failure(exit_code: int, log: list[str]) -> Failure:
    cause = Cause.TAP_SETTING if exit_code == 2 else Cause.OTHER
    return Failure(cause, describe("tap", exit_code, log[-12:]))


def target_failure(exit_code: int, log: list[str], sends_batch: bool, has_state: bool) -> Failure:
    shown = log[-12:]
    patterns = {Cause.BATCH_REJECTED: UNKNOWN_BATCH_MESSAGE} if sends_batch else {}
    for cause, pattern in (patterns | {Cause.LOCK: LOCK_MESSAGE}).items():
        if line := next(filter(pattern.search, reversed(log)), None):
            shown = shown if line in shown else [line, "...", *shown]
            return Failure(cause, describe("target", exit_code, shown))
    cause = Cause.PERHAPS_BATCH if sends_batch and not has_state else Cause.OTHER
    return Failure(cause, describe("target", exit_code, shown))


def describe(program: str, exit_code: int, lines: list[str]) -> str:
    log = "".join(f"\n    {shortened(line)}" for line in lines)
    return f"the {program} ended with {exit_code}:{log}"


def remedy_for(cause: Cause, ran_alone: bool) -> str:
    """`ran_alone` says that this backfill never ran two targets at once."""
    match cause:
        case Cause.TAP_SETTING:
            return "The tap refuses a setting. Correct it, and use a new --work-dir"
        case Cause.TARGET_SETTING:
            return f"The target has a setting that BATCH would skip. {REMOVE_BATCH_CONFIG}"
        case Cause.BATCH_REJECTED:
            return f"The target does not accept the tap's BATCH messages. {REMOVE_BATCH_CONFIG}"
        case Cause.LOCK if ran_alone:
            return (
                "The target could not get a lock, although it was the only target running. "
                "Close the other program that holds the lock, and then repeat this command"
            )
        case Cause.LOCK:
            return (
                "The target could not get a lock, so its database may not allow several writers. "
                "Run the command with --workers 1 and the same --work-dir to load the remaining "
                "units one at a time"
            )
        case Cause.PERHAPS_BATCH:
            return (
                "The target failed before it confirmed any BATCH message, so it may not support "
                "them. If its log shows another cause, fix that and repeat this command. "
                f"Otherwise, r{REMOVE_BATCH_CONFIG[1:]}"
            )
        case Cause.OTHER:
            return "Run the same command again to resume"
