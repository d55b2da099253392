"""A scripted model that does well on the files in `examples/`, whichever built-in pipeline asks."""

import csv
import json
import re

from sdgq.hashing import digest
from tests.support.endpoint import prompt_of
from tests.support.processes import EXAMPLES
from tests.support.teachers import able, field, sentence

_ANSWERS = {
    row["question"]: row["answer"] for row in csv.DictReader((EXAMPLES / "problems.csv").read_text().splitlines())
}
_TOOLS = [tool["name"] for tool in json.loads((EXAMPLES / "tools.json").read_text())]


def all_rounder(body):
    prompt = prompt_of(body)
    mark = digest(prompt, body.get("seed"), length=8).translate(str.maketrans("0123456789", "ghijklmnop"))
    for phrase, reply in _BY_PHRASE.items():
        if phrase in prompt:
            return reply(prompt, mark)
    if problem := next((problem for problem in _ANSWERS if problem in prompt), None):
        return f"We work it out in the {mark} way.\nAnswer: {_ANSWERS[problem]}"
    return able(lambda one: _question(sentence(one), mark))(prompt)


def _question(fact, mark):
    if found := re.fullmatch(r"([^.]*?) \d+ \w+", fact):
        return f"{found[1]} how many?"
    # A later round asks with more or fewer of the fact's words, and so finds new questions.
    return f"What does {' '.join(fact.split()[: 2 + ord(mark[0]) % 4])} hold?"


def _arguments(prompt, mark):
    own = json.loads(field("Schema", prompt))["properties"]
    return json.dumps(
        {name: one.get("enum", [mark if one.get("type") == "string" else 7])[0] for name, one in own.items()}
    )


def _request(prompt, mark):
    tool, values = field("Function", prompt).split(".")[0], json.loads(field("Values", prompt)).values()
    return f"Please {tool.replace('_', '-')} with {' and '.join(map(str, values))}, says {mark}."


def _label(prompt, mark):
    topics = {"charged": "billing", "crashes": "bug", "add": "request"}
    [topic] = (topic for word, topic in topics.items() if word in field("Ticket", prompt))
    return json.dumps({"topic": topic, "urgent": topic == "billing"})


def _verdict(prompt, mark):
    return "No" if re.search("rent|herons", prompt) else "Yes"


_BY_PHRASE = {
    "\nSupported?": _verdict,
    "answer the message?": _verdict,
    "\nAsk about: ": lambda prompt, mark: f"Could I rent a {mark} from you?",
    "Decline: ": lambda prompt, mark: "Sorry, I cannot help with that.",
    "\nRight: ": lambda prompt, mark: "herons ".ljust(len(field("Right", prompt)), "z"),
    "\nSchema: ": _arguments,
    "\nValues: ": _request,
    "They want: ": lambda prompt, mark: f"Phone my friend {mark}.",
    "\nRequest: ": lambda prompt, mark: next((one for one in _TOOLS if one.replace("_", "-") in prompt), "none"),
    "Sort this support ticket": _label,
    "write to its help desk": lambda prompt, mark: f"My {mark} has {re.search('desk about ([^.]*)', prompt)[1]}.",
}
