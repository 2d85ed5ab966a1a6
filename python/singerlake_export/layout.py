"""Where a stream's rows go, and which columns they get there."""

import hashlib
import json
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from singerlake_export.errors import ExportError

EXTRACTED_AT = "_sdc_extracted_at"
TIMESTAMP = pa.timestamp("us", "UTC")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
LONGEST_NAME = 200
FIRST_DAY, LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))


def folder_of(stream: str) -> str:
    """Returns a name that is one part of a path, and that no reader takes for a hidden one."""
    name = quote(stream, safe="", errors="surrogatepass") or "%"
    if name[0] in "._":
        name = f"%{ord(name[0]):02X}{name[1:]}"
    if len(name) > LONGEST_NAME:
        name = f"{name[: LONGEST_NAME - 32]}-{hashlib.sha256(name.encode()).hexdigest()[:32]}"
    return name


def type_name(arrow_type: pa.DataType) -> str:
    """Uses the words of column_types where that has one."""
    if pa.types.is_decimal(arrow_type):
        return f"decimal({arrow_type.precision},{arrow_type.scale})"
    name = str(arrow_type).partition("[")[0]
    return {"string": "text", "extension<arrow.json>": "json"}.get(name, name)


@dataclass(frozen=True)
class Layout:
    stream: str
    key: str | None  # What the partitions are called, if there are any.
    time_column: str = EXTRACTED_AT
    delayed_after: timedelta | None = None

    def __str__(self) -> str:
        """A manifest stores this text."""
        if self.delayed_after is None:
            return str(self.key)
        seconds = self.delayed_after.total_seconds()
        return f"{self.key} of {self.time_column}, delayed after {seconds:.15g}s"

    def check(self, schema: pa.Schema) -> None:
        if self.time_column not in schema.names or type_name(
            schema.field(self.time_column).type
        ) not in ("timestamp", "date32", "text"):
            raise ExportError(
                f"stream '{self.stream}' has no column '{self.time_column}' that holds dates or "
                "times, as --event-time needs. Use the name from after any renames",
                2,
            )
        added = [self.key] + ["delayed"] * (self.delayed_after is not None)
        for name in self.without_key(schema.empty_table()).column_names:
            if name.lower() in added:
                renames = json.dumps({self.stream: {"properties": {name: f"source_{name}"}}})
                raise ExportError(
                    f"stream '{self.stream}' has a column '{name}', which the export adds itself. "
                    f"Rename it in the tap's config, as in renames: {renames}",
                    2,
                )

    def times_of(self, rows: pa.RecordBatch | pa.Table) -> pa.Array:
        times = rows[self.time_column]
        if times.type == pa.string():
            times = pc.replace_substring_regex(times, r"(\.\d{6})\d+", r"\1")
        try:
            return pc.cast(times, TIMESTAMP)
        except pa.ArrowInvalid as error:
            raise ExportError(
                f"the event time '{self.time_column}' of stream '{self.stream}' is text, and not "
                "every value is a time with an offset. Give the property the format date-time in "
                f"a catalog ({str(error).partition(' as a scalar')[0]})"
            ) from error

    def dates_of(self, rows: pa.RecordBatch) -> pa.Array:
        # A timestamp with no zone needs no database of zones.
        return pc.cast(pc.cast(self.times_of(rows), pa.timestamp("us")), pa.date32())

    def folder_for(self, day: pa.Scalar | None) -> str:
        if day is None:
            return folder_of(self.stream)
        # An offset can take the first and the last day outside the years that Python has.
        is_date = day.is_valid and FIRST_DAY <= day.value <= LAST_DAY
        return f"{folder_of(self.stream)}/{self.key}={day.as_py() if is_date else NULL_PARTITION}"

    def without_key(self, rows: pa.Table) -> pa.Table:
        """A column of dates that has the partitions' name would only repeat them."""
        if self.key == self.time_column and rows.schema.field(self.key).type == pa.date32():
            return rows.drop_columns(self.key)
        return rows

    def as_stored(self, rows: pa.Table) -> pa.Table:
        if self.delayed_after is None:
            return rows
        delay = pc.subtract(rows[EXTRACTED_AT], self.times_of(rows))
        # An event that has only a date may have come at the end of that day.
        slack = timedelta(days=rows[self.time_column].type == pa.date32())
        delayed = pc.fill_null(pc.greater(delay, self.delayed_after + slack), False)
        return self.without_key(rows).append_column("delayed", delayed)
