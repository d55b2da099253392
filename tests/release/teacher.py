"""The teacher whose replies the release's files hold. It answers the release's prompts, so it never changes."""

import hashlib
import json
import re
from pathlib import Path

import yaml

_PROMPTS = Path(__file__).parent / "files/pipelines/grounded/prompts"
_PLANTED = [trial for file in _PROMPTS.iterdir() for trial in yaml.safe_load(file.read_text()).get("trials", ())]


def mark(body):
    """Tells one request from another."""
    return hashlib.sha256(json.dumps([body["model"], body["messages"], body.get("seed")]).encode()).hexdigest()[:12]


def reply(body):
    prompt = body["messages"][-1]["content"]
    if prompt.endswith(("source?", "asks for?", "complete?")):
        planted = [t for t in _PLANTED if f"{t['question']}\nAnswer: {t['response']}\n" in prompt]
        return "No" if planted and not planted[0]["accept"] else "Yes"
    if "Right answer: " in prompt:
        return '["Nails", "Rope", "Tar"]'
    if passage := re.search(r"^Passage: (.*)", prompt, re.MULTILINE):
        opening = " ".join(passage[1].split()[:4]).strip(":;")
        return passage[1] if "\nQuestion: " in prompt else f"What of {opening}?"
    return f"Text {int(mark(body), 16)}."
