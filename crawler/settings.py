"""Scrapy's settings. What a user chooses is in `indexer.settings`."""

from importlib.metadata import version

from indexer.limits import MAX_MAIL_BYTES, MEGABYTE
from indexer.settings import APACHE_DELAY

BOT_NAME = "Patchtrail"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
LOG_LEVEL = "INFO"

# Politeness. Apache bans a client that ignores these from all of its sites.
USER_AGENT = f"Patchtrail/{version('patchtrail')} (mailing-list search)"
ROBOTSTXT_OBEY = True
ROBOTSTXT_USER_AGENT = BOT_NAME
CONCURRENT_REQUESTS = 1
CONCURRENT_REQUESTS_PER_DOMAIN = 1
DOWNLOAD_DELAY = APACHE_DELAY
DOWNLOAD_DELAY_JITTER = 0
RETRY_TIMES = 2
RETRY_BACKOFF = 1.0  # the least pause before a first retry; each further one doubles it
LONGEST_WAIT = 600  # asked to wait longer than this, a crawl ends instead
REDIRECT_MAX_TIMES = 3

# Scrapy's defaults open two listeners, trust any certificate and read local files.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
COOKIES_ENABLED = False
METAREFRESH_ENABLED = False
DOWNLOAD_HANDLERS = {
    **dict.fromkeys(["data", "file", "ftp", "s3"]),
    **dict.fromkeys(["http", "https"], "crawler.handler.WatchfulDownloadHandler"),
}

# Sizes hold both on the wire and decompressed. A larger month is fetched in pieces.
DOWNLOAD_MAXSIZE = MAX_MAIL_BYTES
MBOX_MAXSIZE = 100 * MEGABYTE
DOWNLOAD_WARNSIZE = 0
RESPONSE_MAX_ACTIVE_SIZE = 0  # one reply at a time is bound enough
DOWNLOAD_TIMEOUT = 600
DOWNLOAD_STALL_TIMEOUT = 60  # doubled for each retry

# The default resolver knows only IPv4.
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"

# Scrapy's own decompression passes a cut gzip stream as whole, so the handler does it.
COMPRESSION_ENABLED = False
DEFAULT_REQUEST_HEADERS = {"Accept": "*/*", "Accept-Encoding": "gzip"}

DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    # Both are nearer the downloader than the redirect middleware, so they see every reply.
    "crawler.middlewares.PermissionMiddleware": 610,
    "crawler.middlewares.PatienceMiddleware": 620,
}
