"""The command: its files, its outputs and its exit status."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from indexer.answers import check
from indexer.folder import DataFolder
from indexer.mirroring import fill_from_clone
from patchtrail.sample import DOWNSTREAM
from tests.commands import run
from tests.loom import checked_out, python_errors
from tests.projects import Project

OLD = "import kiln\nkiln.gas.vent()\n"


def test_the_demos_project_is_fixed_except_for_what_was_removed(sample, project, tmp_path):
    shutil.copytree(DOWNSTREAM, project, dirs_exist_ok=True)
    assert "none will break" in run(sample.folder, "check", ".", "--to", "v0.1.0").stdout
    report = json.loads(run(sample.folder, "check", ".", "--fix", "--json", status=1).stdout)
    assert {each["name"]: each["state"] for each in report["findings"]} == {
        "loom::Integer": "removed",
        "loom.runtime.enable_tracing": "removed",
        "loom.runtime.Tensor.aslist": "deprecated",
    }
    train = project / "train.py"
    train.write_text(train.read_text().replace("loom.runtime.enable_tracing()", ""))
    assert python_errors(checked_out(sample, "v0.4.0", tmp_path), "-Wignore", train) == ""
    run(sample.folder, "check", "train.py")  # a deprecation alone breaks nothing


def test_many_uses_of_one_rename_read_as_one_item(kiln, checked):
    checked({"use.py": "from kiln import gas\n" + "gas.vent, gas.build\n" * 30})
    lines = run(kiln.folder, "check", ".", "--to", "2.0", status=1).stdout.splitlines()
    assert lines[0].endswith("v2.0  Say fire, since not all of them burn gas (#2)")
    assert lines[1:3] == ["  kiln.gas → kiln.fire  (61 uses, fixable)", "    use.py:1:18"]
    assert lines[-3:] == [
        "    and 56 more",
        "",
        "Checked 61 uses against kiln 2.0: 61 will break. --fix rewrites 61.",
    ]
    assert run(kiln.folder, "check", ".", "--all", status=1).stdout.count("use.py:") == 61


def test_what_needs_a_person_comes_with_a_real_caller(kiln, checked):
    checked({"use.py": "import kiln\nkiln.mix([])", "use.cc": "kiln::Gauge g;"})
    lines = [each.strip() for each in run(kiln.folder, "check", ".", status=1).stdout.splitlines()]
    assert "kiln.mix: It needs water. It is now mix(recipe, water).  (1 use)" in lines
    assert '+ glaze = kiln.mix(["feldspar", "silica", "whiting"], 2)' in lines
    assert "+ int bars = std::max(lowest, reading);" in lines


def test_the_formats_for_ci(kiln, checked):
    checked({"a,b c.py": OLD})
    said = "kiln.gas.vent → kiln.fire.vent (#2, v2.0)"
    first = run(kiln.folder, "check", ".", "--format", "github", status=1).stdout.splitlines()[0]
    assert (
        first == f"::error file=a%2Cb c.py,line=2,col=1,title=A name was renamed or moved::{said}"
    )
    log = json.loads(run(kiln.folder, "check", ".", "--format", "sarif", status=1).stdout)
    [result] = log["runs"][0]["results"]
    assert (result["ruleId"], result["message"]) == ("renamed", {"text": said})
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%20c.py"},
        "region": {"startLine": 2, "startColumn": 1},
    }


ODD_FILES = {
    "crlf.py": b"import kiln\r\n\x0c\r\nkiln.gas.cone(1)\r\n",
    "mixed.py": b"import kiln\rx = 1\r\nkiln.gas.vent()",
    "bom.py": b"\xef\xbb\xbfimport kiln.gas\n'\xc3\xa9\xe2\x80\xa8'; kiln.gas.vent()\n",
    "latin.py": b"# coding: latin-1\nimport kiln\n'\xe9'; kiln.gas.vent()\n",
    "a b/é.cc": b"// \xff\r\n#include <kiln/gas/shelf.h>\r\n",
}


def test_the_patch_and_the_fix_agree_and_keep_all_other_bytes(kiln, checked, project, tmp_path):
    checked(ODD_FILES)
    (project / "crlf.py").chmod(0o755)
    patched = shutil.copytree(project, tmp_path / "patched")
    patch = run(kiln.folder, "check", ".", "--diff", status=1).stdout_bytes
    assert {path: (project / path).read_bytes() for path in ODD_FILES} == ODD_FILES
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=patched, check=True)
    run(kiln.folder, "check", ".", "--fix")
    expected = {path: data.replace(b"gas", b"fire") for path, data in ODD_FILES.items()}
    expected["crlf.py"] = b"import kiln\r\nimport kiln.tools\r\n\x0c\r\nkiln.tools.cone(1)\r\n"
    for root in project, patched:
        files = (file for file in root.rglob("*") if file.is_file())
        assert {f.relative_to(root).as_posix(): f.read_bytes() for f in files} == expected
    assert os.access(project / "crlf.py", os.X_OK)


def test_a_file_that_changes_during_the_check_is_not_overwritten(checked, project):
    done = checked({"use.py": OLD})
    (project / "use.py").write_text(OLD + "# more\n")
    done.fix()
    assert (project / "use.py").read_text() == OLD + "# more\n"
    assert [each.path for each in done.report.skipped] == ["use.py"] and not done.report.fixed


def test_a_bad_file_is_named_and_the_rest_are_checked(kiln, checked):
    bad = {
        "syntax.py": "import kiln\ndef (",
        "bytes.py": b"import kiln\n\n'\xff'",
        "wide.cc": "kiln::Gauge g;".encode("utf-16"),
        "deep.py": "import kiln\nx = " + "1 + " * 20_000 + "1",
    }
    report = checked(bad | {"fine.py": "import kiln"}).report
    assert {each.path for each in report.skipped} == bad.keys() and report.checked == 1
    assert "Skipped syntax.py: line 2" in run(kiln.folder, "check", ".", status=1).stderr


def test_the_files_are_those_that_git_does_not_ignore(kiln, checked, project):
    subprocess.run(["git", "init", "--quiet"], check=True)
    names = ["a.py", "x_gen.py", "top.py", "build/a.py", "sub/top.py", "sub/y_gen.py", "sub/no.py"]
    names += ["sub/z_gen.py", "sub/build/a.py", "sub/deep/no.py"]
    rules = {".gitignore": "build/\n*_gen.py\n/top.py\n", "sub/.gitignore": "!y_gen.py\n/no.py\n"}
    checked(dict.fromkeys(names, OLD) | rules)
    for folder in ".", "sub":
        listing = ["git", "ls-files", "--others", "--exclude-standard", f"{folder}/*.py"]
        expected = subprocess.run(listing, capture_output=True, text=True).stdout.split()
        assert [each.path for each in check(kiln, [folder]).report.findings] == expected
    assert check(kiln, ["top.py", "./top.py"]).report.checked == 2


def test_environments_submodules_and_links_are_left_out(checked, project, tmp_path):
    (tmp_path / "outside.py").write_text(OLD)
    (project / "link.py").symlink_to(tmp_path / "outside.py")
    files = {"env/pyvenv.cfg": "", "env/a.py": OLD, "lib/.git": "", "lib/a.py": OLD, "a.py": ""}
    assert checked(files).report.files == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nothing"], "There is no file or folder nothing"),
        (["notes.txt"], "no Python or C++ file"),
        (["use.py", "--to", "v9"], "v9 is no release"),
        (["use.py", "--json", "--diff"], "only one of"),
    ],
)
def test_bad_arguments(kiln, checked, arguments, said):
    checked({"use.py": OLD, "notes.txt": OLD})
    assert said in run(kiln.folder, "check", *arguments, status=2).stderr


def test_without_a_mirror_it_says_how_to_get_one(sample_mail):
    assert "patchtrail fill" in run(sample_mail.folder, "check", DOWNSTREAM, status=2).stderr


def test_kept_verdicts_give_the_same_report_and_may_be_damaged(kiln, checked):
    files = {"use.py": "import kiln\nkiln.gas.Oven(size=1).heat(1)\nkiln.gas.soot()"}
    first, again = checked(files).report, checked(files).report
    kept = list(kiln.folder.derived.glob("verdicts-*"))
    for file in kept:
        file.write_bytes(file.read_bytes()[:-9])
    assert kept and first == again == checked(files).report


def test_a_kept_file_is_checked_again_when_it_or_a_file_that_it_rests_on_changes(checked):
    def found(files):
        return [(each.path, each.name) for each in checked(files).report.findings]

    assert found({"use.py": "from app import kiln\nkiln.gas", "app.py": "kiln = 1"}) == []
    assert found({"app.py": "import kiln"}) == found({}) == [("use.py", "kiln.gas")]
    assert found({"use.py": "from app import kiln\nkiln.fire"}) == []

    patch = checked({"app.py": "from kiln import gas\n"}).patch()
    assert patch.endswith(b"+from kiln import fire\n") and checked({}).patch() == patch
    patch = checked({"use.py": "from app import gas"}).patch()
    assert patch.endswith(b"+from kiln import fire as gas\n")


@pytest.mark.parametrize("command", [["check", "."], ["changes", "v1..v2"]])
def test_a_new_data_folder_needs_a_mirror_and_no_mail(tmp_path, command):
    assert "patchtrail fill" in run(DataFolder(tmp_path / "new"), *command, status=2).stderr


def test_a_bad_file_that_never_mentions_the_project_is_named_and_fails_nothing(kiln, checked):
    checked({"fine.py": "import kiln", "template.py": "def ("})
    done = run(kiln.folder, "check", ".", "--format", "github")
    assert "Skipped template.py: line 1" in done.stderr and "none will break" in done.stdout
    assert done.stdout.startswith("::warning file=template.py::")


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
def test_malformed_ignore_rules_and_odd_names_stop_nothing(checked):
    files = {".gitignore": "\\\n!\nno.py\n", "no.py": OLD, os.fsdecode(b"\xe9.py"): OLD}
    assert [each.path for each in checked(files).report.findings] == ["\ufffd.py"]


def test_a_read_only_file_stays_even_for_the_superuser(checked, project):
    done = checked({"use.py": OLD})
    (project / "use.py").chmod(0o444)
    done.fix()
    assert (project / "use.py").read_text() == OLD
    assert [each.reason for each in done.report.skipped] == ["it is read-only"]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs the superuser")
def test_a_fixed_file_keeps_its_owner(checked, project):
    done = checked({"use.py": OLD})
    os.chown(project / "use.py", 1234, 4321)
    done.fix()
    status = (project / "use.py").stat()
    assert (done.report.fixed, status.st_uid, status.st_gid) == (1, 1234, 4321)


def test_what_was_known_before_a_fetch_is_not_used_after_it(project, tmp_path):
    repo, folder = Project(tmp_path / "pot", "pot"), DataFolder(tmp_path / "data")
    (project / "use.py").write_text("import pot\npot.lid()")
    for text, status in ("def lid(): pass", 0), ("def rim(size): return size", 1):
        repo.commit("Change", {"python/pot/__init__.py": text})
        fill_from_clone(folder, repo.path, "pot")
        run(folder, "check", ".", status=status)


@pytest.mark.parametrize("was_there", [False, True])
def test_a_rival_that_callers_turned_to_is_told_of_but_not_written(project, tmp_path, was_there):
    repo, folder = Project(tmp_path / "pot", "pot"), DataFolder(tmp_path / "data")
    old = "def floored(a, b):\n    return a // b\n"
    new = "def rounded(a, b):\n    half = [b / 2]\n    return int((a + sum(half)) / b)\n"
    for name, code in ("floored", old + new * was_there), ("rounded", new):
        calls = "".join(f"assert pot.{name}({n * 2}, 2) == {n}\n" for n in range(4))
        files = {"python/pot/__init__.py": code, "tests/test_pot.py": f"import pot\n{calls}"}
        repo.commit("Divide", files)
    fill_from_clone(folder, repo.path, "pot")
    (project / "use.py").write_text("import pot\npot.floored(3, 2)")
    [finding] = json.loads(run(folder, "check", ".", "--json", status=1).stdout)["findings"]
    assert (finding["current"], finding["fixable"]) == ("pot.rounded", not was_there)


def test_a_patch_for_files_in_and_outside_the_working_directory(
    kiln, checked, project, monkeypatch
):
    subprocess.run(["git", "init", "--quiet"], check=True)
    checked({"top.py": OLD, "sub/use.py": OLD})
    monkeypatch.chdir(project / "sub")
    subprocess.run(["git", "apply"], input=check(kiln, [".."]).patch(), cwd=project, check=True)
    assert check(kiln, [".."]).report.findings == []


def test_changes_does_not_vouch_for_a_misspelt_path(kiln):
    assert "no such path" in run(kiln.folder, "changes", "1.0..2.0", "--path", "kilm").stderr
    assert "no such path" not in run(kiln.folder, "changes", "1.0..2.0", "--path", "kiln").stderr
