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
class Shape:
    """One constraint, as sdgq's pipeline gives it and as the peers take it."""

    regex: str
    gbnf: str


@dataclass(frozen=True)
class Call:
    prompt: str
    tokens: int
    temperature: float = 0.7
    shape: Shape | None = None
    logprobs: int | None = None


def _pairs(first):
    """The lines of `grounded/shapes.py`, from after a label. They repeat, so that only its limit ends a reply."""
    line, words = r"[^\n]+", r"[^\n`?？؟]"
    regex = {
        "statement": rf"{line}\n\n?Q: ",
        "question": rf"{words}{{0,300}}(`[^\n`]*`{words}*)*[?？؟] ? ?\nA: ?{line}\n\n?Q: ",
    }
    gbnf = (
        f"root ::= {first} question+",
        rf'statement ::= {line} "\n" "\n"? "Q: "',
        rf'question ::= {words}{{0,300}} ("`" [^\n`]* "`" {words}*)* [?？؟] " "? " "? "\nA:" " "? statement',
    )
    return Shape(f"{regex[first]}({regex['question']})+", "".join(f"{rule}\n" for rule in gbnf))


PAIRS = (_pairs("statement"), _pairs("question"))
"""Random weights seldom end a line. Half the replies begin at a question, to give questions their share of tokens."""
VERDICT = Shape(" ?(Yes|No|yes|no)", 'root ::= " "? ("Yes" | "No" | "yes" | "no")')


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


def grounded(tokenize, sections=16):
    """The default pipeline's requests, sized after 404 that SmolLM3-3B answered.

    A section has ten replies of 88 tokens on average, and seven verdicts of one token, under two other heads.
    """
    text, rng, calls = _writer(tokenize), random.Random(0), []
    head, judges = text(510), [(text(300), 55)] * 5 + [(text(100), 140)] * 2
    for _ in range(sections):
        section = text(rng.randint(100, 470))
        for n in range(10):
            calls.append(Call(head + section + text(rng.randint(20, 90)), rng.randint(40, 136), 0, PAIRS[n % 2]))
        calls += [Call(judge + text(tail), 1, 0, VERDICT, logprobs=10) for judge, tail in judges]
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
