"""Each way to install with pip gives programs that run outside the checkout."""

import re
import shutil
import sys
import zipfile

from programs import ROOT, ids, run


def installed_tap(requirement, folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    # ccache knows a source again if it lies below its base, as pip's clone then does too.
    run(
        *pip, "install", requirement, env={"CCACHE_BASEDIR": folder.parent, "TMPDIR": folder.parent}
    )
    return folder / "bin/tap-singerlake"


def copy_of_checkout(folder):
    ignored = shutil.ignore_patterns(".*", "build", "dist", "__pycache__")
    return shutil.copytree(ROOT, folder, ignore=ignored)


def check_replays(tap, lake):
    lake.add_ids("orders", [1, 2])
    output = run(tap.name, "--lake", lake.root, env={"PATH": str(tap.parent)}, cwd="/").stdout
    assert ids(output) == [1, 2]
    for program in "target-postgres-bulk", "target-singerlake", "singerlake", "singerlake-backfill":
        run(program, "--help", env={"PATH": str(tap.parent)}, cwd="/")


def test_from_a_folder(lake, tmp_path):
    checkout = copy_of_checkout(tmp_path / "checkout")
    tap = installed_tap(checkout, tmp_path / "venv")
    shutil.rmtree(checkout)
    check_replays(tap, lake)


def test_from_git(lake, tmp_path):
    checkout = copy_of_checkout(tmp_path / "checkout")
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ["init"], ["add", "."], ["commit", "-m", "test"]:
        run(*git, *command)
    tap = installed_tap(f"git+file://{checkout}", tmp_path / "venv")
    shutil.rmtree(checkout)
    check_replays(tap, lake)


def test_the_wheel_carries_its_libraries_and_their_notices(lake, wheel, tmp_path):
    tap = installed_tap(wheel, tmp_path / "venv")
    check_replays(tap, lake)

    backfill = [tap.with_name("singerlake-backfill"), "--config=a", "--work-dir=b", "c"]
    assert "Install tap-singerlake[backfill]" in run(*backfill, expect=2).stderr

    export = [tap.with_name("singerlake-export"), "--lake=a", "--to=b"]
    assert "Install tap-singerlake[parquet]" in run(*export, expect=2).stderr

    # Only S3 loads libcurl, so ldd would not show it. The lake is refused before any request.
    on_s3 = [tap, "--lake=s3://bucket/lake", "--s3-endpoint-url=ftp://127.0.0.1:1"]
    trace = run("env", "LD_DEBUG=libs", *on_s3, expect=2).stderr
    loaded = {name: path for path, name in re.findall(r"init: (\S+/(lib\S+?)\.so\S*)", trace)}
    assert "libcurl" in loaded
    from_system = {name for name, path in loaded.items() if not path.startswith(str(tmp_path))}
    assert from_system <= {"libc", "libm", "libresolv", "libgcc_s", "libstdc++"}

    with zipfile.ZipFile(wheel) as archive:
        notices = [name.split("/")[-1] for name in archive.namelist() if "/notices/" in name]
    packages = {name.removesuffix(".txt") for name in notices if name.endswith(".txt")}
    for name in loaded.keys() - from_system:
        owners = run("dpkg-query", "--search", f"*/{name}.so.*").stdout
        assert packages & set(re.findall(r"^([^: ]+):", owners, re.MULTILINE)), name
    assert "libcli11-dev" in packages  # It is compiled in.
    assert "libc6" not in packages
    assert "Apache-2.0" in notices
