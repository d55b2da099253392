"""A scripted model that does well on the files in `examples/`, whichever built-in pipeline asks."""

import csv
import json
import re

from sdgq.hashing import digest
from tests.support.endpoint import prompt_of
from tests.support.processes import EXAMPLES
from tests.support.teachers import able, field, passage, planted_verdict, quiz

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
    if "Fact: " in prompt and (found := re.fullmatch(r"([^.]*?) (\d+) \w+\.", passage(prompt))):
        return quiz((f"{found[1]} how many?", found[2]))
    # A later round asks with more or fewer of the passage's words, and so finds new questions.
    return able(lambda prompt: f"What does {' '.join(passage(prompt).split()[: 3 + ord(mark[0]) % 5])} hold?")(prompt)


def _arguments(prompt, mark):
    own = json.loads(field("Schema", prompt))["properties"]
    return json.dumps(
        {name: one.get("enum", [mark if one.get("type") == "string" else 7])[0] for name, one in own.items()}
    )


def _request(prompt, mark):
    tool, values = field("Function", prompt).split(".")[0], json.loads(field("Values", prompt)).values()
    return f"Please {tool.replace('_', '-')} with {' and '.join(map(str, values))}, says {mark}."


def _verdict(prompt, mark):
    return planted_verdict(prompt) or ("No" if re.search("rent|herons", prompt) else "Yes")


_BY_PHRASE = {
    "supported by the source?": _verdict,
    "answer the message?": _verdict,
    "\nStyle: ": lambda prompt, mark: f"Hi, {mark} here. What about {' '.join(field('Fact', prompt).split()[:6])}?",
    "\nMessage: ": lambda prompt, mark: f"Gladly. {field('Passage', prompt)}",
    "\nAsk about: ": lambda prompt, mark: f"Could I rent a {mark} from you?",
    "Greet: ": lambda prompt, mark: "Gladly.",
    "Decline: ": lambda prompt, mark: "Sorry, I cannot help with that.",
    "\nRight: ": lambda prompt, mark: "herons ".ljust(len(field("Right", prompt)), "z"),
    "\nSchema: ": _arguments,
    "\nValues: ": _request,
    "They want: ": lambda prompt, mark: f"Phone my friend {mark}.",
    "\nRequest: ": lambda prompt, mark: next((one for one in _TOOLS if one.replace("_", "-") in prompt), "none"),
    "Sort this support ticket": lambda prompt, mark: '{"topic": "bug", "urgent": false}',
    "write to its help desk": lambda prompt, mark: f"My {mark} is broken.",
}
