"""Writes Singer messages for a target's stdin."""

import simplejson

INTEGER = {"type": ["integer", "null"]}
STRING = {"type": ["string", "null"]}


def line(message):
    """Decimals keep their digits, and RawJSON goes out as it is."""
    return simplejson.dumps(message, allow_nan=True) + "\n"


def schema(properties, keys=("id",), stream="t"):
    """`properties` come after `id`."""
    declared = {"type": "object", "properties": {"id": INTEGER, **properties}}
    return line({"type": "SCHEMA", "stream": stream, "schema": declared, "key_properties": keys})


def record(id_, stream="t", version=None, **values):
    envelope = {} if version is None else {"version": version}
    return line({"type": "RECORD", "stream": stream, "record": {"id": id_, **values}, **envelope})


def activation(version, stream="t"):
    return line({"type": "ACTIVATE_VERSION", "stream": stream, "version": version})


def state(number):
    return line({"type": "STATE", "value": {"n": number}})
