"""What a student is trained on, how often, and how hard. docs/quality.md has the measurements behind it."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from sdgq.training import recall, replay
from sdgq.training.batches import Example
from sdgq.training.examples import Chats
from sdgq.training.rows import TrainingRows

_OPENING_TOKENS = 8


@dataclass(frozen=True)
class Recipe:
    epochs: int = 2
    recalls: int = 4
    """In an epoch, the exercises on each passage that go to its end."""
    openings: float = 0.64
    """And for each of its words, those that stop after a few tokens. To find the passage is the harder part."""
    replay: float = 0.3
    """General examples for each of the dataset's."""
    replay_weight: float = 6
    trained_layers: float = 0.4
    """The share, from the top. The lower ones hold what the base understands, and cost no backward pass."""
    batch_tokens: int = 256
    step_size: float = 0.05
    attention_rate: float = 3
    """Times the learning rate. The feed-forward layers hold the base's own facts, and attention bears more."""
    lora_rank: int = 64
    warmup_steps: int = 8

    def learning_rate(self, spread: float, width: int) -> float:
        """Models' weights differ tenfold in `spread`, and a step should change each by the same share."""
        return self.step_size * spread / math.sqrt(width)

    def top_layers(self, layers: int) -> range:
        return range(layers - math.ceil(self.trained_layers * layers), layers)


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
            exercises = (one for passage in self._passages for one in self._exercises(passage, recipe, rng))
            epoch = [*self._fixed, *(example for example in exercises if example.size <= self._context)]
            epoch += islice(replayed, round(recipe.replay * len(epoch)))
            yield from rng.sample(epoch, len(epoch))

    def count(self, recipe: Recipe) -> int:
        exercises = sum(recipe.recalls + _openings(passage, recipe) for passage in self._passages)
        return recipe.epochs * (len(self._fixed) + exercises)

    def _exercises(self, passage: recall.Passage, recipe: Recipe, rng: random.Random) -> Iterator[Example]:
        for number in range(recipe.recalls + _openings(passage, recipe)):
            cue = recall.cue(passage, rng.choice(self._questions), self._strays, rng)
            prompt, reply, _ = self._chats.exchange(cue, passage.text)
            yield Example(prompt, reply if number < recipe.recalls else reply[:_OPENING_TOKENS])


def _openings(passage: recall.Passage, recipe: Recipe) -> int:
    return round(recipe.openings * len(recall.words_of(passage.text)))
