"""The package as users install it, and the files that run it unattended."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from indexer.settings import Settings, save_settings
from tests.archive import LIST, Mail, StandIn
from tests.commands import get_json, run_json, served
from tests.indexes import commit_mail

ROOT = Path(__file__).parents[2]
SCRIPT = str(Path(sys.executable).with_name("patchtrail"))


@pytest.fixture
def archive(folder, monkeypatch):
    with StandIn([Mail(commit_mail("Crawled", {"a.py": ([], ["needle"])}))]) as stand_in:
        save_settings(folder, Settings((LIST,), stand_in.url, delay=0))
        monkeypatch.setenv("PATCHTRAIL_ARCHIVE", stand_in.url)
        yield stand_in


def test_a_wheel_runs_the_demo_and_a_crawl_outside_the_checkout(folder, archive, tmp_path):
    target = tmp_path / "installed"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "-t", target, ROOT], check=True
    )
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}
    where = "import crawler, indexer, patchtrail, webapp as w; print(*w.__path__)"
    assert str(target) in subprocess.check_output(
        [sys.executable, "-c", where], text=True, **outside
    )

    script = target / "bin" / "patchtrail"
    with served([script, "demo"], tmp_path / "log", **outside) as (_, url):
        assert get_json(f"{url}/api/search?q=release:v0.1.1")["total"] == 3
    subprocess.run([script, "--data", folder.root, "crawl"], check=True, **outside)
    assert run_json(folder, "search", "needle")["total"] == 1


def test_whoosh_compiles_quietly_where_the_installer_wrote_no_bytecode(tmp_path):
    uncompiled = [sys.executable, "-B", "-X", f"pycache_prefix={tmp_path}"]
    load = "import indexer.index.postings, whoosh.codec.whoosh3, whoosh.analysis"
    done = subprocess.run([*uncompiled, "-c", load], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def localized(name, folder):
    text = (ROOT / "docs" / "deploy" / name).read_text()
    text = text.replace("/opt/patchtrail/bin/patchtrail", SCRIPT)
    return text.replace("/var/lib/patchtrail", str(folder.root))


def exec_start(name, folder):
    return localized(name, folder).partition("ExecStart=")[2].partition("\n")[0].split()


def test_the_units_and_the_cron_line_crawl_and_serve(folder, archive, tmp_path):
    *_, user, cron_command = localized("patchtrail.cron", folder).splitlines()[-1].split(" ", 6)
    assert (user, cron_command.split()) == (
        "patchtrail",
        exec_start("patchtrail-crawl.service", folder),
    )
    subprocess.run(["/bin/sh", "-c", cron_command], check=True, env={})
    with served(exec_start("patchtrail.service", folder), tmp_path / "log") as (_, url):
        assert get_json(f"{url}/api/search?q=needle")["total"] == 1
        assert get_json(f"{url}/healthz")["ok"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units(folder, tmp_path):
    units = [tmp_path / unit.name for unit in (ROOT / "docs" / "deploy").glob("*.[st]*")]
    for unit in units:
        unit.write_text(localized(unit.name, folder))
    done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (len(units), done.returncode, "patchtrail" in done.stderr) == (3, 0, False)
