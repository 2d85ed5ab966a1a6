"""The output of a tap and a target is read once, and in bounded memory."""

import tracemalloc

from singerlake_backfill.logs import EchoedStates, TapWarnings, last_lines

STATE = '{"bookmarks": {"a": 1}}'


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_only_new_and_whole_lines_are_read(tmp_path):
    path = tmp_path / "states"
    path.write_text(f'{STATE}\n"bookmarks"\n{{"bookm')
    states = EchoedStates(path)
    assert states.last() == STATE
    path.write_text(path.read_text().replace("1", "2"))  # Only a second reading would see this.
    assert states.last() == STATE
    append(path, 'arks": {}}\n')
    assert states.last() == '{"bookmarks": {}}'


def test_memory_does_not_grow_with_a_file_or_a_line(tmp_path):
    path = tmp_path / "output"
    with path.open("wb") as file:
        file.truncate(200 << 20)
    append(path, f"\n{STATE}\n" + "".join(f"t WARNING {n}\n" for n in range(1000)))
    tracemalloc.start()
    try:
        assert EchoedStates(path).last() == STATE
        kept = [line.split()[-1] for line in TapWarnings(path).read()]
        assert last_lines(path)[-1] == "t WARNING 999"
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()
    assert kept == [*map(str, range(20)), "...", *map(str, range(990, 1000))]
