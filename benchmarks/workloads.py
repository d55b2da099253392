"""What the speed benchmarks ask for. Every system gets the same prompts and generates the same number of tokens."""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
WORDS = sorted(set(re.findall(r"[a-z]{3,}", (ROOT / "LICENSE").read_text())))
HEAD_TOKENS, CHUNK_TOKENS, TAIL_TOKENS, REPLY_TOKENS, REQUESTS_PER_CHUNK = 287, 239, 14, 32, 8


@dataclass(frozen=True)
class Call:
    prompt: str
    tokens: int


def reference(tokenize, chunks=6):
    """A head that all share, a chunk that eight share, and a short tail of each one's own."""
    text = _writer(tokenize)
    head, calls = text(HEAD_TOKENS), []
    for _ in range(chunks):
        chunk = text(CHUNK_TOKENS)
        calls += [Call(head + chunk + text(TAIL_TOKENS), REPLY_TOKENS) for _ in range(REQUESTS_PER_CHUNK)]
    return calls


def unshared(tokenize, chunks=6):
    """Prompts of the same length with nothing in common."""
    text = _writer(tokenize)
    return [Call(text(HEAD_TOKENS + CHUNK_TOKENS + TAIL_TOKENS), REPLY_TOKENS) for _ in range(2 * chunks)]


def one_head(tokenize, chunks=4):
    """A head that all share, and a short tail."""
    text = _writer(tokenize)
    head = text(448)
    return [Call(head + text(TAIL_TOKENS), 48) for _ in range(chunks * REQUESTS_PER_CHUNK)]


def pipeline(tokenize, chunks=25):
    """The default pipeline's sizes: a head that all share, a section that ten share, a tail, and a longer reply."""
    text = _writer(tokenize)
    head, calls = text(350), []
    for _ in range(chunks):
        section = text(300)
        calls += [Call(head + section + text(50), 150) for _ in range(10)]
    return calls


def trace(path):
    """Requests that `quality.py --trace` recorded."""
    return [Call(**json.loads(line)) for line in Path(path).read_text().splitlines()]


def needed_tokens(calls, tokenize):
    """The prompt and reply tokens that any system must evaluate: each prefix once, and each reply but for its last."""
    trie, prompt_tokens = {}, 0
    for call in calls:
        node = trie
        for token in tokenize(call.prompt):
            prompt_tokens += token not in node
            node = node.setdefault(token, {})
    return prompt_tokens, sum(call.tokens - 1 for call in calls)


def _writer(tokenize):
    """Makes text of a given length in tokens. The words do not matter to speed, so they are the licence's."""
    rng = random.Random(0)

    def text(tokens):
        written = ""
        while len(tokenize(written)) < tokens:
            written += " " + rng.choice(WORDS)
        return written

    return text
