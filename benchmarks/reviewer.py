"""The user of the chaos benchmark, who collects and reviews all through the run, and whose commands are killed."""

import json
import signal
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from sdgq.cli.make import INCOMPLETE
from tests.support.forks import Fork
from tests.support.processes import rows_of, until

COLLECT = ("collect", "--partial", "-o", "out")
MOST_STEPS = {"collect": 90, "review": 12}
"""More than a collect takes, and those of a few verdicts."""


class Reviewer:
    def __init__(self, sdgq, rng):
        self.sdgq, self.rng, self.out = sdgq, rng, sdgq.folder / "out"
        self.given = {}
        """The verdicts that a page said it had saved."""
        self.out.mkdir(mode=0o700)
        sdgq(*COLLECT)
        self.notes = sdgq.write("out/notes.txt", "The user's own.")
        self.as_found, self.spared = self._own(), rows_of(self.out)[0]["id"]
        self.page = _address(Fork(sdgq, "review", "out"))

    def kill_a_collect(self):
        """Verdicts are given meanwhile. A collect that ends before its step comes does not count."""
        code = 0
        while code in (0, INCOMPLETE):
            collect = self._doomed(*COLLECT)
            for _ in range(2):
                time.sleep(self.rng.uniform(0, 0.3))
                self._give(self.page, self._next_verdict())
            code = collect.wait()
        self._check(collect)

    def kill_a_review(self):
        """A second page dies while it saves. The verdict that it did not confirm is given again on the first."""
        review = self._doomed("review", "out")
        page = _address(review)
        while page:
            verdict = self._next_verdict()
            try:
                self._give(page, verdict)
            except HTTPError:
                raise
            except OSError:
                self._give(self.page, verdict)
                break
        self._check(review)

    def _doomed(self, command, *arguments):
        step = self.rng.randint(1, MOST_STEPS[command])
        return Fork(self.sdgq, command, *arguments, killed_at=(step, self.out))

    def _next_verdict(self):
        rows = _call(self.page, "rows")["rows"] or _call(self.page, "rows?show=judged")["rows"]
        correction = {"verdict": "keep", "answer": f"It holds {self.rng.randrange(10**6)} nails."}
        # One row is never dropped, since a dataset of none is an error.
        choices = [{"verdict": "keep"}, correction, *[{"verdict": "drop"}] * (rows[0]["id"] != self.spared)]
        return {"id": rows[0]["id"]} | self.rng.choice(choices)

    def _give(self, page, verdict):
        _call(page, "verdicts", verdict)
        self.given[verdict["id"]] = verdict

    def _check(self, killed):
        assert killed.wait() == -signal.SIGKILL, killed.log.read_text()
        lines = (self.out / "review.jsonl").read_text().splitlines() if self.given else []
        assert {verdict["id"]: verdict for verdict in map(json.loads, lines)} == self.given
        assert self._own() == self.as_found and rows_of(self.out)

    def _own(self):
        return [(path.stat().st_ino, path.stat().st_mode) for path in (self.out, self.notes)]


def _address(review):
    """None if it was killed before it had one."""
    until(lambda: "\n" in review.log.read_text() or review.poll() is not None)
    return next((word for word in review.log.read_text().split() if word.startswith("http")), None)


def _call(page, path, body=None):
    headers = {"Origin": page.rstrip("/"), "Content-Type": "application/json"}
    with urlopen(Request(page + path, body and json.dumps(body).encode(), headers)) as response:
        return json.load(response)
