"""How long the review page takes to show its first row: `python -m benchmarks.review`. It needs chromium on PATH."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.collect import write
from sdgq.config.options import DatasetOptions

SIZES, ROUNDS = (100, 100_000), 5
QUIET = ["--disable-background-networking", "--disable-component-update"]


def seconds_to_first_row(folder, browser):
    """From the command's start, and from the page's."""
    page, started = browser.new_page(), time.perf_counter()
    command = [sys.executable, "-m", "sdgq", "review", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url, opened = server.stdout.readline().strip(), time.perf_counter()
            page.goto(url)
            page.wait_for_function("() => document.getElementById('headline').textContent")
            return time.perf_counter() - started, time.perf_counter() - opened
        finally:
            server.terminate()


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        for size in SIZES:
            write(size, DatasetOptions(output=Path(scratch, str(size))))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        rounds = [[seconds_to_first_row(Path(scratch, str(size)), browser) for size in SIZES] for _ in range(ROUNDS)]
    for size, times in zip(SIZES, zip(*rounds, strict=True), strict=True):
        whole, page = map(statistics.median, zip(*times, strict=True))
        print(f"{size:>9,} rows: {whole:.2f} s from the command, {page:.2f} s of it in the page")


if __name__ == "__main__":
    main()
