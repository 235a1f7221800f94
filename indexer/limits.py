"""Limits on input, each set well above real use. docs/operating.md lists them."""

MEGABYTE = 1024 * 1024

# The mailer's own cuts (10,000 lines of 500 characters) keep a commit mail near 5 MB.
MAX_MAIL_BYTES = 64 * MEGABYTE
MAX_GIT_COMMIT_BYTES = 128 * MEGABYTE
# A git server may be silent for this long, and one fetch may take this long in all.
MAX_FETCH_SILENCE_SECONDS = 60
MAX_FETCH_SECONDS = 2 * 3600
MAX_MIME_DEPTH = 20
MAX_MIME_PARTS = 1000
MAX_HEADER_BYTES = MEGABYTE
# Mail packs to about a fifth of its size; a file may unpack to this many times its own.
MAX_UNPACKED_RATIO = 200
# Layers of compression and archives. A gzipped mbox in a .tar.gz has three.
MAX_PACKING_DEPTH = 8
# Characters of one file's diff, one message or one mail's body that are searched and shown.
MAX_ROW_TEXT = 6 * MEGABYTE

MAX_QUERY_LENGTH = 4000
# Characters of a pasted traceback or build log.
MAX_LOG_LENGTH = 4_000_000
MAX_QUERY_DEPTH = 20
MAX_QUERY_TERMS = 300
# Patterns and globs in one query. Each is a pass over all names or paths.
MAX_QUERY_SCANS = 20
# Characters of stored text that one paged search may read to check its candidates.
MAX_CHECKED_TEXT = 2048 * MEGABYTE

# Commits that are looked at as possible reverts, cherry-picks or deployments of one commit.
MAX_RELATED = 40
# File diffs, and lines with the name, that one symbol's history may read: the newest first.
MAX_HISTORY_FILES = 5_000
MAX_HISTORY_LINES = 40_000
# Renames or moves that one history follows, and its `changed` events.
MAX_HISTORY_CHAIN = 8
MAX_HISTORY_CHANGES = 50
# Symbols that a commit lists for each kind of change: at first, and when asked for more.
LISTED_SYMBOLS = 30
MAX_COMMIT_SYMBOLS = 5000

# The request line and headers: room for the longest query, with every character escaped.
MAX_REQUEST_HEAD_BYTES = 64 * 1024
# Processor time after which a request counts as slow, and after which it is refused.
QUICK_REQUEST_SECONDS = 0.05
MAX_REQUEST_SECONDS = 120
# In each of the server's workers.
SLOW_REQUESTS_AT_ONCE = 2
SLOW_REQUESTS_WAITING = 16
DOWNLOADS_AT_ONCE = 4
# A longer reply counts as a download.
MAX_WHOLE_REPLY_BYTES = 2 * MEGABYTE
# How long a slow request may wait for its turn, a client to ask, and a download to be read.
MAX_WAIT_SECONDS = 60
MAX_IDLE_SECONDS = 30
MAX_STALL_SECONDS = 20
