import pytest

from indexer.parse.names import repo_from, stat_paths


@pytest.mark.parametrize(
    ("shown", "path", "old_path"),
    [
        ("src/a.py", "src/a.py", None),
        ("a.py => b.py", "b.py", "a.py"),
        ("src/{a => b}/f.py", "src/b/f.py", "src/a/f.py"),
        ("{a => b}/f.py", "b/f.py", "a/f.py"),
        ("src/{ => b}/f.py", "src/b/f.py", "src/f.py"),
        ("src/{a.py => b.py}", "src/b.py", "src/a.py"),
        (".../dir/{a.py => b.py}", ".../dir/b.py", ".../dir/a.py"),
        ("...ld.py => new.py}", "...new.py", "...ld.py"),
        (".../a => }/f.py", ".../f.py", ".../a/f.py"),
        ("...=> new.py}", "...new.py", None),
        ("...ew}/f.py", "...ew/f.py", None),
        (".../old.py => top/new.py", "top/new.py", ".../old.py"),
        (r'"\303\251" => "a\tb"', "a\tb", "é"),
        (r'...03\251/\303\251.txt"', ".../é.txt", None),
        ("{{name}}/f.py", "{{name}}/f.py", None),
    ],
)
def test_diffstat_paths(shown, path, old_path):
    assert stat_paths(shown) == (path, old_path)


@pytest.mark.parametrize(
    "location",
    ["tvm", "incubator-tvm", "https://example.org/asf/tvm.git/", "git@example.org:tvm", r"C:\tvm"],
)
def test_repository_names(location):
    assert repo_from(location) == "tvm"
