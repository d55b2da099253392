"""What one server accepts. It is learned from its refusals, and each lesson is said once."""

import logging
import re
from collections import Counter

from sdgq.teachers.endpoint.features import Feature, Json, features_of
from sdgq.teachers.protocol import Request

log = logging.getLogger(__name__)

Key = tuple[str, str]

# `seed`, `stop` and `stream` are words too, so a message that has one must also object to it.
_OBJECTS = re.compile(
    r"support|unknown|unrecogni|unexpected|invalid|extra|must|mandatory|failed to (parse|init)"
    r"|(not|only|cannot)\b.*\b(allow|permit|avail|enabl|use|compat)",
    re.IGNORECASE,
)
_ONLY_FOR_SOME = ("chat_template_kwargs", "reasoning_effort", "structured_outputs", "grammar")
"""sdgq offers these unasked, and most servers lack some, so their loss is no cause for a warning."""


class Capabilities:
    def __init__(self) -> None:
        self.thinks = False
        """Its model reasons before it replies, whatever it is told."""
        self._form: Counter[Key] = Counter()
        self._accepted: set[tuple[Key, int]] = set()
        self._said: set[str] = set()

    def body_for(self, request: Request, skipped: Counter[Key]) -> "RequestBody":
        """`skipped` has the forms that were refused for this request alone."""
        features = features_of(request, self.thinks)
        return RequestBody(
            request, [(one, max(self._form[_key(one)], skipped[_key(one)])) for one in features], self.thinks
        )

    def untried(self, body: "RequestBody") -> list[tuple[Feature, int]]:
        """The body's features that have another form, and that the server has never taken in this one."""
        return [(feature, form) for feature, form in body.open() if (_key(feature), form) not in self._accepted]

    def accepted(self, body: "RequestBody") -> None:
        self._accepted.update((_key(feature), form) for feature, form in body.forms)

    def refused(self, feature: Feature, form: int, skipped: Counter[Key], place: str, why: str) -> None:
        """A form that the server has taken before is at fault only in this request."""
        key = _key(feature)
        (skipped if (key, form) in self._accepted else self._form)[key] = max(form + 1, self._form[key])
        is_dropped = not feature.forms[form + 1]
        is_weaker = feature.shapes_reply and form >= feature.as_good
        if (is_dropped or is_weaker or feature.name == "max_tokens") and feature.name not in self._said:
            self._said.add(feature.name)
            level = logging.WARNING if feature.shapes_reply and feature.name not in _ONLY_FOR_SOME else logging.INFO
            outcome = "left out" if is_dropped else "sent in another form"
            log.log(level, "%s refuses %s, so that is %s. It said: %s", place, feature.name, outcome, why)


class RequestBody:
    """One way to put a request: each of its features in one form."""

    def __init__(self, request: Request, forms: list[tuple[Feature, int]], has_room: bool) -> None:
        self.request, self.forms = request, forms
        self.has_room = has_room or "max_completion_tokens" in self.fields()
        """Whether its limit allows for thoughts."""

    def fields(self) -> Json:
        return {name: value for one, form in self.forms for name, value in one.forms[form].items()} | self.request.extra

    @property
    def limit_field(self) -> str:
        return "max_tokens" if "max_tokens" in self.fields() else "max_completion_tokens"

    def open(self) -> list[tuple[Feature, int]]:
        return [(feature, form) for feature, form in self.forms if form + 1 < len(feature.forms)]

    def lacks(self) -> tuple[str, ...]:
        """How it is weaker than the request."""
        steps = ((feature.name, form - feature.as_good) for feature, form in self.forms if feature.shapes_reply)
        return tuple(f"{name} {step}" for name, step in steps if step > 0)

    def named_in(self, objection: str) -> list[tuple[Feature, int]]:
        if not _OBJECTS.search(objection):
            return []
        named = [
            one for one in self.open() if re.search(rf"(?i)(?<!\w)({one[0].words or one[0].name})(?!\w)", objection)
        ]
        # Where two do not go together, the one that costs nothing is given up first.
        return [one for one in named if not one[0].shapes_reply] or named


def _key(feature: Feature) -> Key:
    return feature.name, feature.variant
