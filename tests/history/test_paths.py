from indexer.history.history import history
from indexer.history.names import home, name_history
from tests.history.sources import callers, function, kinds, module, steps
from tests.repos import Repo

LICENCE = "".join(f"# Line {n} of the licence that every file here carries.\n" for n in range(16))


def package(root):
    return {f"{root}/{name}.py": module(name) for name in ("__init__", "alpha", "beta")}


def move(repo, old, new, message="Move"):
    return repo.commit(message, dict.fromkeys(package(old)) | package(new))


def test_a_moved_directory_is_one_move_seen_from_either_end(repo, index):
    repo.commit("Add", package("python/pkg/tir"))
    move(repo, "python/pkg/tir", "python/pkg/tirx", "Move (#5)")
    snapshot = index()
    life = [("added", "python/pkg/tir", None), ("moved", "python/pkg/tir", "python/pkg/tirx")]

    old = history(snapshot, "python/pkg/tir/")

    assert steps(old) == steps(history(snapshot, "pkg/tirx")) == life
    assert (old.events[-1].support, old.events[-1].unit, old.events[-1].pr) == (3, "file", 5)
    assert history(snapshot, "pkg.tir").current == "pkg.tirx"
    assert history(snapshot, "pkg.tir.alpha").current == "pkg.tirx.alpha"
    member = history(snapshot, "pkg.tir.NeverSpelled")
    assert member.current is None
    assert member.summary.endswith("Whether NeverSpelled went along is not known.")


def test_a_file_is_followed_through_edits_and_renames_to_its_removal(repo, index):
    repo.commit("Add", {"src/a.py": module("a")})
    repo.commit("Edit", {"src/a.py": module("a") + "x = 1\n"})
    repo.commit("Rename", {"src/a.py": None, "src/b.py": module("a")})
    repo.commit("Delete", {"src/b.py": None})

    found = history(index(), "a.py")

    assert [event.event for event in found.events] == ["added", "changed", "renamed", "removed"]
    assert (found.kind, found.name, found.current) == ("path", "src/a.py", None)


def test_a_directory_that_keeps_files_has_not_moved(repo, index):
    repo.commit("Add", package("src/old") | {"src/old/stays.py": module("stays")})
    move(repo, "src/old", "src/new")

    found = history(index(), "src/old")

    assert kinds(found) == ["added"]
    assert found.events[-1].note == "some of its files moved to src/new"


def test_a_shared_licence_header_is_no_rename(repo, index):
    repo.commit("Add", {"lib/passes.py": LICENCE + "import the_passes\n"})
    repo.commit("Swap", {"lib/passes.py": None, "tests/scope.py": LICENCE + "check(the_scope)\n"})
    assert "R" in repo.git("show", "-M", "--name-status", "--format=", "main")[0]

    assert kinds(history(index(), "lib/passes.py")) == ["added", "removed"]


def test_a_late_index_does_not_take_one_deletion_for_a_directorys(repo, index):
    repo.commit("Add", package("src/kept"))
    deletion = repo.commit("Delete one", {"src/kept/beta.py": None})

    assert kinds(history(index([repo.mail(deletion)]), "src/kept")) == []


def test_a_move_that_only_a_diffstat_shows_is_likely(repo, index):
    added = repo.commit("Add", package("src/old"))
    moved = move(repo, "src/old", "src/new")

    last = history(index([repo.mail(added), repo.push(added, moved)]), "src/old").events[-1]

    assert (last.event, last.to) == ("moved", "src/new")


def test_a_function_that_took_a_modules_name_has_not_moved(repo, index):
    repo.commit("Add", {"pkg/build.py": module("build") + function("build")})
    text = module("build") + function("build")
    repo.commit("Rename", {"pkg/build.py": None, "pkg/driver.py": text})
    repo.commit("Call", {"app.py": callers("pkg.build")})

    found = history(index(), "pkg.build")

    assert (found.kind, found.has_ended) == ("symbol", False)


def test_a_tree_says_whether_a_path_exists_at_a_commit(repo, mirrored):
    many = {f"src/old/f{n}.py": module(f"f{n}") for n in range(10)}
    added = repo.commit("Add", many | {"src/old/stray.py": module("stray")})
    repo.commit("Edit (#1)", {"src/old/stray.py": module("stray") + "x = 1\n"})
    moved = {path.replace("old", "new"): text for path, text in many.items()}
    left = repo.commit("Move (#2)", dict.fromkeys(many) | moved)
    repo.commit("Edit (#3)", {"src/new/f0.py": module("f0") + "x = 1\n"})
    repo.commit("Tidy (#4)", {"src/old/stray.py": None})
    repo.commit("A late branch", {"src/old/late.py": module("late")})
    repo.commit("Tidy again", {"src/old/late.py": None})
    tell = mirrored()

    found = tell("src/old", changes=1)

    assert (found.state, found.current, found.verified) == ("renamed", "src/new", True)
    assert [(e.event, e.pr) for e in found.events[1:]] == [("changed", 1), ("moved", 2)]
    assert [tell("src/old", at).state for at in (added, left)] == ["present", "present"]
    early = tell("src/old", added, changes=0)
    assert ([event.commit for event in early.events], early.omitted) == ([added], 0)
    assert tell("src/new", added).state == "unknown"


def test_a_directory_whose_files_went_to_several_places_has_moved(repo, mirrored):
    homes = {"py/a.py": "python/ops/a.py", "py/b.py": "python/ops/b.py", "cc/c.cc": "src/c.cc"}
    repo.commit("Add", {f"ops/{old}": module(old[3]) for old in [*homes, "my/d.txt"]})
    gone = dict.fromkeys(f"ops/{old}" for old in [*homes, "my/d.txt"])
    repo.commit("Merge", gone | {new: module(old[3]) for old, new in homes.items()})

    found = mirrored()("ops")

    assert (found.state, found.current, found.events[-1].event) == ("renamed", None, "moved")
    assert found.summary.endswith(": 3 of 4 files went to python/ops, src.")


def test_a_path_in_two_repositories_is_the_larger_ones_and_names_the_other(repo, index, tmp_path):
    other = Repo(tmp_path / "other", name="demo-ffi")
    for number in range(2):
        other.commit(f"Configure {number}", {"build.toml": f"version = {number}\n"})
        repo.commit(f"Work {number}", {"build.toml": "version = 0\n", "a.py": f"x = {number}\n"})
    snapshot = index([each.mail(sha) for each in (repo, other) for sha in each.dates])

    found = name_history(snapshot, "build.toml", None)

    assert found.summary.startswith("build.toml is likely still in demo,")
    assert (found.repo, [each.repo for each in found.others]) == ("demo", ["demo-ffi"])
    assert home(snapshot, "build.toml") == "demo"
    assert name_history(snapshot, "build.toml", None, repo="demo-ffi").repo == "demo-ffi"


def test_only_a_cut_diff_that_may_have_taken_a_thing_is_told_of(repo, index):
    names = {"lib/kept.py": function("kept_name"), "lib/grown.py": function("grown_name")}
    repo.commit("Add", package("src/gone") | package("src/edited") | names)
    mails = list(map(repo.mail, repo.dates))
    edits = {
        "aaa.py": module("a") * 5,
        "lib/grown.py": function("grown_name") + "x = 1\n",
        "src/edited/alpha.py": module("alpha") + "x = 1\n",
    }
    cut = repo.commit("Phase out (#7)", edits | dict.fromkeys(package("src/gone")))
    snapshot = index([*mails, repo.mail(cut, max_lines=40)])

    found = history(snapshot, "src/gone")

    assert found.state == "unknown"
    assert found.summary.startswith("#7 on 2024-01-10 changes this directory, but its diff was cut")
    for name in "src/edited", "lib/kept.py", "kept_name", "grown_name":
        spared = history(snapshot, name)
        assert (spared.state, spared.caution) == ("present", None)


def test_a_module_is_named_from_its_packages_root(repo, index):
    repo.commit("Add", package("src/pkg/old") | package("apps/tool") | package("apps/tool/pkg/gen"))
    move(repo, "src/pkg/old", "src/pkg/new")
    snapshot = index()

    assert history(snapshot, "pkg.old").current == "pkg.new"
    assert history(snapshot, "pkg.gen").events == []


def test_a_move_that_a_diffstat_shortened_is_doubted_though_later_mail_completes_it(repo, index):
    old, new = "src/target/metal", "src/" + "a_long_directory_name/" * 3 + "metal/codegen"
    repo.commit("Add", package(old))
    mails = list(map(repo.mail, repo.dates))
    moved = {path: f"{text}x = 1\n" for path, text in package(new).items()}
    cut = repo.commit(
        "Move (#7)", {"aaa.py": module("a") * 5} | moved | dict.fromkeys(package(old))
    )
    later = repo.commit("Edit", {path: f"{text}y = 2\n" for path, text in moved.items()})

    found = history(index([*mails, repo.mail(cut, max_lines=40), repo.mail(later)]), old)

    assert (found.state, found.summary[:3]) == ("unknown", "#7 ")


def test_a_directory_that_lost_its_files_in_several_commits_is_doubted(repo, index):
    root = "tests/" + "a_long_directory_name/" * 3 + "gone"
    early = {f"{root}/{name}.py": module(name) for name in ("one", "two")}
    late = {f"{root}/three.py": module("three")}
    twins = {path.replace("tests/", "other/"): text for path, text in early.items()}
    repo.commit("Add", early | late | twins)
    mails = list(map(repo.mail, repo.dates))
    cut = repo.commit("Phase out (#7)", {"aaa.py": module("a") * 5} | dict.fromkeys(early))
    mails.append(repo.mail(cut, max_lines=30))
    mails.append(repo.mail(repo.commit("Edit", dict.fromkeys(late, module("three") + "x = 1\n"))))
    mails.append(repo.mail(repo.commit("Drop the rest", dict.fromkeys(late))))

    found = history(index(mails), root)

    assert (found.state, found.summary[:3]) == ("unknown", "#7 ")


def test_a_file_whose_very_name_a_diffstat_shortened_is_doubted(repo, index):
    name = "test_" + "a_long_file_name_" * 5 + ".py"
    repo.commit("Add", {f"tests/{name}": module("one"), f"other/{name}": module("two")})
    mails = list(map(repo.mail, repo.dates))
    cut = repo.commit("Phase out (#7)", {"aaa.py": module("a") * 5, f"tests/{name}": None})

    found = history(index([*mails, repo.mail(cut, max_lines=30)]), f"tests/{name}")

    assert (found.state, found.summary[:3]) == ("unknown", "#7 ")


def test_a_directory_is_not_gone_while_mail_edits_its_last_file(repo, index):
    samples = {f"data/sample_{n}.py": module(f"sample_{n}") for n in range(12)}
    repo.commit("Add", samples)
    kept, text = samples.popitem()
    repo.commit("Keep one", dict.fromkeys(samples))
    repo.commit("Edit it", {kept: text + "x = 1\n"})

    assert history(index(list(map(repo.mail, repo.dates))), "data/").state == "present"
