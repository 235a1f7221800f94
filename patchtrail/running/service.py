"""Serve the web app, and keep the index, the mail and the mirrors current, until told to stop."""

import signal
import time
from contextlib import ExitStack

from indexer.folder import DataFolder
from indexer.index.update import ensure_index
from indexer.settings import load_settings
from indexer.store.store import Store
from patchtrail.running.jobs import CrawlOrder, FetchOrder
from patchtrail.running.schedule import Crawling, Indexing, Mirroring, Schedule
from patchtrail.terminal import tell
from webapp.server import serving

TICK_SECONDS = 0.5


def run_service(
    folder: DataFolder,
    host: str,
    port: int,
    public_url: str | None,
    workers: int,
    *,
    order: CrawlOrder | None = None,
    demo: bool = False,
) -> None:
    # Not an Event: its lock would deadlock a handler that interrupts another, and make sends two.
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: received.append(number))
    # Refuse a newer store or a bad settings file now, and not on the first request.
    Store(folder).close()
    load_settings(folder)
    ensure_index(folder)
    mirroring = Mirroring(folder, FetchOrder(order.settings.mirror_urls() if order else None))
    schedules: list[Schedule] = [Indexing(folder), mirroring]
    if order:
        schedules.append(Crawling(folder, order, then=mirroring.wake))
    with ExitStack() as running:
        server = running.enter_context(
            serving(folder, host, port, public_url, demo=demo, workers=workers)
        )
        tell(f"Patchtrail is at {server.url} (Ctrl-C stops it)")
        for schedule in schedules:
            running.callback(schedule.stop)
        while not received:
            server.check()
            for schedule in schedules:
                schedule.tick()
            time.sleep(TICK_SECONDS)
