import pytest

from indexer.errors import BadInput
from indexer.settings import Settings, load_settings, save_settings


@pytest.fixture(autouse=True)
def no_archive_in_the_environment(monkeypatch):
    monkeypatch.delenv("PATCHTRAIL_ARCHIVE")


def write(folder, data):
    folder.root.mkdir(exist_ok=True)
    folder.settings.write_bytes(data)


def test_defaults(folder):
    assert load_settings(folder) == Settings(
        ("commits@tvm.apache.org",), "https://lists.apache.org", 5, 3600, "mbox"
    )


def test_saved_settings_come_back(folder):
    settings = Settings(("a@x.org", "b@x.org"), "http://[::1]:81/m", 0.25, 60, "plain", 'A "\\" B')
    save_settings(folder, settings)
    assert load_settings(folder) == settings
    assert list(folder.root.iterdir()) == [folder.settings]


def test_option_beats_environment_beats_file(folder, monkeypatch):
    write(folder, b'archive = "http://file.test"\nevery = 60')
    assert load_settings(folder, archive=None, lists=()).archive == "http://file.test"
    monkeypatch.setenv("PATCHTRAIL_ARCHIVE", "http://environment.test")
    assert load_settings(folder).archive == "http://environment.test"
    assert load_settings(folder, archive="http://option.test", delay="0") == Settings(
        archive="http://option.test", delay=0, every=60
    )


def test_a_file_from_a_windows_editor_is_read(folder):
    write(
        folder, b'\xef\xbb\xbflists = ["Dev@X.org", "dev@x.org"]\r\narchive = "http://x.test/"\r\n'
    )
    assert load_settings(folder) == Settings(("dev@x.org",), "http://x.test")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"dealy = 9", "unknown key, 'dealy'"),
        (b"delay = ", "Cannot read"),
        (b"\xff\xfe", "Cannot read"),
        (b'delay = "soon"', "delay"),
        (b"delay = nan", "delay must be"),
        (b"delay = 1", "at least 5 seconds"),
        (b"every = 0", "`every` must be"),
        (b"every = inf", "`every` must be"),
        (b'via = "git"', "via"),
        (b"lists = []", "`lists` is empty"),
        (b'lists = ["tvm"]', "not a list address"),
        (b'lists = ["*@tvm.apache.org"]', "not a list address"),
        (b'contact = "a\\r\\nCookie: b"', "one line"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(folder, text, cause):
    write(folder, text)
    with pytest.raises(BadInput) as refusal:
        load_settings(folder)
    assert cause in str(refusal.value)
    assert str(folder.settings) in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        *("file:///tmp", "ftp://x.test", "x.test", "http://", "http://x.test:99999", "http://[:]"),
        *("http://me@x.test", "http://x.test/?a=b", "https://lists.ａpache.org"),
    ],
)
def test_only_plain_web_addresses_are_archives(url):
    with pytest.raises(BadInput, match="http or https URL"):
        Settings(archive=url)


@pytest.mark.parametrize("host", ["apache.org", "LISTS.Apache.ORG", "lists.apache.org.:443"])
def test_the_delay_cannot_be_lowered_for_apache(host):
    with pytest.raises(BadInput, match="at least 5 seconds"):
        Settings(archive=f"https://{host}", delay=4.9)


def test_the_delay_can_be_lowered_elsewhere():
    assert Settings(archive="https://not-apache.org", delay=0).delay == 0
