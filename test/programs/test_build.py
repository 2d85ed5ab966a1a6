"""What people who build and install from source rely on."""

import re
import shutil
import subprocess

import pytest
from programs import (
    BACKFILL,
    BUILD,
    BULK,
    EXPORT,
    FROM_CHECKOUT,
    ROOT,
    SINGERLAKE,
    TAP,
    TARGET,
    run,
)


def test_install_gives_programs_and_man_pages(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    assert run(tmp_path / "bin/tap-singerlake", "--version").stdout.startswith("tap-singerlake 0.")
    installed = {page.name for page in (tmp_path / "share/man").glob("man?/*")}
    assert installed == {page.name for page in (ROOT / "man").iterdir()}


def test_cpack_makes_a_deb_that_names_its_libraries(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    [package] = tmp_path.glob("*.deb")
    assert "libsimdjson" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert "libpq5" in run("dpkg-deb", "--field", package, "Depends").stdout
    for program in TAP, BULK:
        run(tmp_path / "root/usr/bin" / program.name, "--version")


def test_a_missing_library_is_named_and_only_tests_need_catch2(tmp_path):
    configure = ["cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja"]
    without = "-DCMAKE_DISABLE_FIND_PACKAGE_{}=ON".format
    run(*configure, without("Catch2"), "-DBUILD_TESTING=OFF")
    result = run(*configure, without("simdjson"), "-DBUILD_TESTING=ON", expect=1)
    assert "apt-get install libsimdjson-dev catch2" in result.stderr


def flags_in_page(name):
    page = (ROOT / f"man/{name}.1").read_text().replace("\\-", "-")
    entries = re.findall(r"^\.TP\n(.*)", page, re.MULTILINE)
    return set(re.findall(r"--[a-z][a-z0-9-]*", " ".join(entries)))


@pytest.mark.parametrize(("name", "program"), [("backfill", BACKFILL), ("export", EXPORT)])
def test_a_python_programs_man_page_has_an_entry_for_each_flag(name, program):
    in_help = re.findall(
        r"^  (?:-h, )?(--[a-z-]+)", run(*program, "--help", env=FROM_CHECKOUT).stdout, re.MULTILINE
    )
    assert flags_in_page(f"singerlake-{name}") == set(in_help)


@pytest.mark.parametrize("program", [BULK, SINGERLAKE, TAP, TARGET], ids=lambda path: path.name)
def test_the_man_page_has_an_entry_for_each_flag_and_no_other(program):
    text = run(program, "--help").stdout
    for command in re.findall(r"^  ([a-z]+)$", text, re.MULTILINE):
        text += run(program, command, "--help").stdout
    in_help = re.findall(r"^  (?:-\w, )?(--[a-z0-9-]+)", text, re.MULTILINE)
    assert flags_in_page(program.name) == set(in_help)


def test_an_include_that_points_the_wrong_way_fails_the_lint(tmp_path):
    for folder in ["src", "include"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    check = [ROOT / "scripts/check-includes", tmp_path]
    assert subprocess.run(check, check=False).returncode == 0
    (tmp_path / "src/replay/load/new.cpp").write_text(
        '#include "singerlake/replay/emit/emitter.hpp"\n'
    )
    result = subprocess.run(check, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "src/replay/load/new.cpp:1: replay/load may not include" in result.stderr
