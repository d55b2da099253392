"""One job's way through a pipeline: what a block can ask for, and where it accounts for rows."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from sdgq.errors import cause_of
from sdgq.hashing import seed_from
from sdgq.output import safe
from sdgq.records import (
    ChunkInput,
    Columns,
    JobInput,
    Style,
    Usage,
    as_chunk,
    images_of,
)
from sdgq.teachers.images import named_in
from sdgq.teachers.protocol import BadRequest, PromptTooLong, Reply, Request, Teacher, TeacherBroken
from sdgq.text.search import Corpus

T = TypeVar("T")
_DETAIL = 2000
_EVERY_TIME = "an error each time that it was tried"

# Columns that sdgq keeps its own accounts in. They never reach a dataset.
RESERVED = "sdgq_"
RANK, ROUND, VARIANT, SCORES, INPUT_ROW = (RESERVED + name for name in ("rank", "round", "variant", "scores", "row"))
PASS, REPEAT, FACT, ALSO_FACTS, ASKED = (RESERVED + name for name in ("pass", "repeat", "fact", "also", "asked"))

_repeat: ContextVar[str] = ContextVar("repeat", default="")


def pass_of(row: Columns) -> object:
    """What tells this try at a row from its others. It goes into the seed."""
    return row.get(PASS, row.get(ROUND, 0))


class Reject(Exception):
    """Raised for a row that goes no further."""

    code = "fault"

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


class Unanswered(Reject):
    """No check was failed: there is no reply that could be checked."""

    code = "unanswered"


class NeedsContext(Exception):
    """A prompt does not fit here, and another worker has the room."""

    def __init__(self, tokens: int) -> None:
        super().__init__(tokens)
        self.tokens = tokens


@dataclass
class Job:
    teacher: Teacher
    unit: JobInput
    seed: int = 0
    questions_per_span: int = 1
    fits_elsewhere: Callable[[int], bool] = lambda tokens: False
    on_progress: Callable[[], None] = lambda: None
    is_last_try: bool = False
    """Until then an error fails the job, which is tried again. Now it costs only its row."""

    brief: str = ""
    style: Style = field(default_factory=Style)
    corpus: Corpus | None = None
    """All of the run's chunks, for a block that searches."""

    stage: str = ""
    stage_number: int = 0
    stage_share: float = 0
    passed: list[Columns] = field(default_factory=list)
    """The rows that this stage has finished so far. Both are only shown."""
    sampled: dict[int, int] = field(default_factory=dict)
    """For each seed, the number of the first stage that used it."""
    usage: Usage = field(default_factory=Usage)
    notes: list[str] = field(default_factory=list)
    rejected: list[tuple[Columns, dict[str, str]]] = field(default_factory=list)
    _asked: dict[str, "asyncio.Future[Reply]"] = field(default_factory=dict)
    _replies: int = 0
    _open_rows: int = 0
    _open_requests: int = 0

    @property
    def chunk(self) -> ChunkInput:
        return as_chunk(self.unit)

    @property
    def demand(self) -> int:
        """About how many requests the job has, or is about to have, in flight."""
        return max(1, self._open_rows, self._open_requests)

    def reject(self, row: Columns, reason: str, detail: str = "", code: str = "fault") -> None:
        self.rejected.append((row, {"stage": self.stage, "reason": reason, "detail": detail[:_DETAIL], "code": code}))

    def advance(self, share: float, passed: Iterable[Columns] = ()) -> None:
        """So much more of the stage is done."""
        self.stage_share += share
        self.passed += passed

    async def ask(self, request: Request, *sample: object) -> Reply:
        """The teacher's reply. Its seed comes from the run's, the content and `sample`, never from timing."""
        if request.sampling.temperature > 0:
            seed = seed_from(
                self.seed, request.without_confidence().model_dump(mode="json", exclude_defaults=True), sample
            )
            # A later stage or row with the same request is owed a sample of its own. The first keeps its cached one.
            later_stage = self.sampled.setdefault(seed, self.stage_number) != self.stage_number
            if later_stage or _repeat.get():
                seed = seed_from(seed, self.stage_number, _repeat.get())
            request = request.model_copy(update={"sampling": request.sampling.model_copy(update={"seed": seed})})
        key = request.model_dump_json()
        if key not in self._asked:  # Rows that make the same request share one reply.
            self._asked[key] = asyncio.ensure_future(self._complete(request))
        return await self._asked[key]

    async def each(self, rows: list[Columns], work: Callable[[Columns], Awaitable[list[Columns]]]) -> list[Columns]:
        """Run `work` on all the rows at once, keeping their order. A row for which it raises `Reject` ends here."""

        errors: list[Exception] = []

        async def one(row: Columns) -> list[Columns]:
            _repeat.set(row.get(REPEAT, ""))
            try:
                self.advance(0, made := await work(row))
                return made
            except Reject as rejection:
                self.reject(row, rejection.reason, rejection.detail, rejection.code)
            except Exception as error:
                if not self.is_last_try or isinstance(error, NeedsContext | TeacherBroken):
                    raise
                errors.append(error)
                self.reject(row, _EVERY_TIME, safe(cause_of(error)), Unanswered.code)
            finally:
                self._open_rows -= 1
                self.advance(1 / len(rows))
                self.on_progress()
            return []

        self._open_rows += len(rows)
        made = [row for made in await gather(map(one, rows)) for row in made]
        if errors and len(errors) == len(rows):  # That is no fault of theirs, and a failed job can be retried.
            raise errors[0]
        return made

    async def guarded(self, call: Awaitable[T]) -> T:
        """For a request that is made outside `each`. On the job's last try, its error costs only its own rows."""
        try:
            return await call
        except Exception as error:
            if not (self.is_last_try and self._replies) or isinstance(error, Reject | NeedsContext | TeacherBroken):
                raise
            raise Unanswered(_EVERY_TIME, safe(cause_of(error))) from error

    async def _complete(self, request: Request) -> Reply:
        if (images := images_of(self.unit)) and not isinstance(request.prompt, str):
            text = "".join(turn.content for turn in request.prompt)
            request = request.model_copy(update={"images": named_in(text, images)})
        self._open_requests += 1
        try:
            reply = await self.teacher.complete(request)
        except PromptTooLong as error:
            if error.needed and self.fits_elsewhere(error.needed):
                raise NeedsContext(error.needed) from error
            raise Unanswered("the prompt is too long", str(error)) from error
        except BadRequest as error:
            raise Unanswered("the model refused the request", str(error)) from error
        finally:
            self._open_requests -= 1
            self.on_progress()
        self.usage += reply.usage
        self._replies += 1
        return reply


async def gather(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but the first error cancels the rest, which frees their slots."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    try:
        return list(await asyncio.gather(*tasks))
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
