"""A real Meltano SDK tap. It sends the rows that the JSON file $ROWS holds for each stream."""

import json
import os
from decimal import Decimal
from pathlib import Path

from singer_sdk import Stream, Tap
from singer_sdk import typing as th


class Rows(Stream):
    primary_keys = ("id",)
    schema = th.PropertiesList(
        th.Property("id", th.IntegerType),
        th.Property("name", th.StringType),
        th.Property("price", th.NumberType),
        th.Property("seen_at", th.DateTimeType),
        th.Property("tags", th.ArrayType(th.StringType)),
        th.Property("details", th.ObjectType(th.Property("colour", th.StringType))),
    ).to_dict()

    def get_records(self, context):
        yield from json.loads(Path(os.environ["ROWS"]).read_text(), parse_float=Decimal)[self.name]


class TapRows(Tap):
    name = "tap-rows"

    def discover_streams(self):
        return [Rows(self, name=name) for name in json.loads(Path(os.environ["ROWS"]).read_text())]


if __name__ == "__main__":
    TapRows.cli()
