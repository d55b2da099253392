"""What a student is trained on, how often, and how hard. docs/quality.md has the measurements behind it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from sdgq.training import recall, replay
from sdgq.training.batches import Example
from sdgq.training.examples import Chats
from sdgq.training.rows import TrainingRows

_MEASURED_WIDTH = 576


@dataclass(frozen=True)
class Recipe:
    epochs: int = 4
    recalls: int = 4
    """Exercises on each passage in an epoch."""
    replay: float = 0.2
    """General examples for each of the dataset's."""
    batch_tokens: int = 256
    learning_rate: float = 3e-4
    lora_learning_rate: float = 1e-3
    lora_rank: int = 64
    dpo_learning_rate: float = 2e-5
    warmup_steps: int = 8

    def rate_for(self, width: int, is_lora: bool) -> float:
        """A wider layer sums more steps of the same size, so it needs smaller ones. LoRA's rank stays, so less so."""
        narrowness = min(1, _MEASURED_WIDTH / width)
        return self.lora_learning_rate * float(narrowness**0.5) if is_lora else self.learning_rate * narrowness


class Lessons:
    """The dataset's own examples. Making them finds what is wrong with the rows, before any weights are loaded."""

    def __init__(self, rows: TrainingRows, chats: Chats, context: int) -> None:
        conversations = rows.conversations()
        self._chats, self._context = chats, context
        self._passages = recall.passages(rows.texts, conversations)
        self._questions = [row["question"] for row in rows.chats if row.get("evidence")] or replay.prompts()
        self._strays = [word for prompt in replay.prompts() for word in recall.words_of(prompt)[1:] if word.islower()]
        replies = [example for row in conversations for example in chats.replies(row)]
        self.too_long = sum(example.size > context for example in replies)
        self._fixed = [example for example in replies if example.size <= context]
        if not conversations:  # No row then stands for the code, lists and tables.
            self._fixed = [example for text in rows.texts for example in chats.plain(text, context)]
        self.longest = max((example.size for example in self._fixed), default=0)

    def examples(self, recipe: Recipe, general: Sequence[Example], seed: int) -> Iterator[Example]:
        """All epochs, in the order of training. Each has new exercises."""
        rng = random.Random(seed)
        replayed = cycle(rng.sample(general, len(general)))
        for _ in range(recipe.epochs):
            exercises = (self._exercise(passage, rng) for passage in self._passages for _ in range(recipe.recalls))
            epoch = [*self._fixed, *(example for example in exercises if example.size <= self._context)]
            epoch += islice(replayed, round(recipe.replay * len(epoch)))
            yield from rng.sample(epoch, len(epoch))

    def count(self, recipe: Recipe) -> int:
        return recipe.epochs * (len(self._fixed) + recipe.recalls * len(self._passages))

    def _exercise(self, passage: recall.Passage, rng: random.Random) -> Example:
        return self._chats.exchange(recall.cue(passage, rng.choice(self._questions), self._strays, rng), passage.text)
