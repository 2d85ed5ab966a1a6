"""Looks in a target's config for settings that have no effect on rows that arrive by BATCH.

A target built on the Meltano SDK applies its stream maps and flattening to the schema and to
RECORD messages, but not to the rows of a batch file. A column that it was told to hash is then
loaded in clear, and flattened columns stay null.

The SDK merges its --config files in order, key by key. With `--config ENV` in any position,
variables such as TARGET_POSTGRES_STREAM_MAPS override the files, and a .env file overrides those.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from singerlake_backfill.errors import BackfillError
from singerlake_backfill.exact_json import read_object_text
from singerlake_backfill.programs import locate

SETTINGS = ("stream_maps", "flattening_enabled", "flattening_max_depth")
SHELLS = ("sh", "bash", "dash", "zsh")


@dataclass(frozen=True)
class Value:
    value: Any
    source: str


Settings = dict[str, Value]


@dataclass(frozen=True)
class Inspection:
    saw_whole_config: bool
    conflict: str | None  # Why the target cannot be used with batch_config.


def inspect_target(command: list[str]) -> Inspection:
    """Must run on the machine of the target, whose files and variables it reads."""
    words = words_of(command)
    sources = list(config_arguments(words))
    saw_whole_config = bool(sources)
    from_files: Settings = {}
    for source in sources:
        if source != "ENV":
            config = read_config_file(source)
            saw_whole_config &= config is not None
            from_files |= {name: Value(value, source) for name, value in (config or {}).items()}

    readings = readings_with_environment(words, from_files) if "ENV" in sources else [from_files]
    return Inspection(saw_whole_config, next(filter(None, map(conflict_in, readings)), None))


def conflict_in(settings: Settings) -> str | None:
    place = f"on {os.uname().nodename}"
    maps, flattening, depth = (settings.get(name, Value(None, "")) for name in SETTINGS)
    # {"orders": {}} changes nothing, but {"orders": null} drops the stream.
    is_empty = isinstance(maps.value, dict) and all(each == {} for each in maps.value.values())
    if maps.value and not is_empty:
        return (
            f"the target has stream_maps (in {maps.source} {place}), but a target does not apply "
            "them to BATCH messages. Columns that they mask or drop would be loaded in clear"
        )
    if flattening.value and depth.value != 0:
        return (
            f"the target has flattening_enabled (in {flattening.source} {place}), but a target "
            "does not flatten the rows of BATCH messages. The flattened columns would stay null"
        )
    return None


def words_of(command: list[str]) -> list[str]:
    """Returns the command's arguments, with the script of `sh -c SCRIPT` split into words."""
    for index, word in enumerate(command[:-1]):
        is_in_shell = any(Path(earlier).name in SHELLS for earlier in command[:index])
        if is_in_shell and re.fullmatch("-[a-z]*c", word):
            script = shlex.shlex(command[index + 1], posix=True, punctuation_chars=True)
            script.whitespace_split = True
            with suppress(ValueError):
                words = [os.path.expandvars(word) for word in script]
                return [*command[:index], *words, *command[index + 2 :]]
    return command


def config_arguments(words: list[str]) -> Iterator[str]:
    remaining = iter(words)
    for word in remaining:
        if word in ("--config", "-c"):
            yield next(remaining, "")
        elif joined := re.fullmatch("(?:--config=|-c=?)(.+)", word, re.DOTALL):
            yield joined[1]


def read_config_file(name: str) -> dict[str, Any] | None:
    with suppress(BackfillError, OSError, RuntimeError, ValueError):
        path = Path(name).expanduser()
        # Reading a pipe would block, or take the config away from the target.
        if path.is_file():
            return dict(json.loads(read_object_text(path)))
    return None


def readings_with_environment(words: list[str], from_files: Settings) -> Iterator[Settings]:
    """Yields each set of settings that the target may end up with.

    There are several if the command does not show which .env file or which variables the target
    reads. A guess can therefore add a conflict, but cannot hide one.
    """
    variables = {name: Value(text, "the environment") for name, text in os.environ.items()}
    for word in words:  # As in `env NAME=VALUE target-postgres`.
        if assignment := re.fullmatch(r"(\w+)=(.*)", word, re.DOTALL):
            variables[assignment[1]] = Value(assignment[2], "the target's command")

    named = next((w for w in words if re.fullmatch(r"target[-_][\w-]+", Path(w).name)), None)
    program = Path(locate(named or words[0]) or words[0]).absolute()
    # The SDK searches for .env upwards from its own source, and not from the current folder,
    # except under a debugger or in a frozen executable.
    sdk = sdk_folder_of(program)
    if sdk:
        variables |= nearest_dotenv(sdk)
    guessed_folders = [Path.cwd()] if sdk else [Path.cwd(), program.resolve().parent]

    own_prefix = Path(named).name.upper().replace("-", "_") + "_" if named else None
    for dotenv in [{}, *map(nearest_dotenv, guessed_folders)]:
        visible = variables | dotenv
        if own_prefix and (sdk or any(name.startswith(own_prefix) for name in visible)):
            prefixes = {own_prefix}
        else:
            prefixes = possible_prefixes(visible)
            yield from_files
        for prefix in sorted(prefixes):
            yield from_files | settings_in(visible, prefix)


def sdk_folder_of(program: Path) -> Path | None:
    """Finds the SDK in the virtual environment of a program, or of the program it links to."""
    pattern = "lib/python*/site-packages/singer_sdk/configuration"
    roots = program.parent.parent, program.resolve().parent.parent
    return next((folder for root in roots for folder in root.glob(pattern)), None)


def nearest_dotenv(start: Path) -> Settings:
    for folder in start, *start.parents:
        with suppress(OSError, UnicodeError):
            if (path := folder / ".env").is_file():
                values = dotenv_values(path, encoding="utf-8-sig").items()
                return {name: Value(text, str(path)) for name, text in values if text is not None}
    return {}


def possible_prefixes(variables: Mapping[str, Value]) -> set[str]:
    return {
        name.removesuffix(suffix)
        for name in variables
        for suffix in map(str.upper, SETTINGS)
        if name.endswith(f"_{suffix}") and not name.startswith(("TAP_", "MAPPER_"))
    }


def settings_in(variables: Mapping[str, Value], prefix: str) -> Settings:
    settings = {}
    for name in SETTINGS:
        if found := variables.get(variable := prefix + name.upper()):
            settings[name] = Value(parse(name, found.value), f"{variable} from {found.source}")
    return settings


def parse(setting: str, text: str) -> Any:
    if setting == "flattening_enabled":
        return text.lower() in ("true", "1", "yes", "on")
    try:
        return json.loads(text)
    except ValueError:
        return text.strip()
