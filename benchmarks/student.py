"""A small model that is trained on some rows, and then asked questions with no source."""

import random

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

STUDENT = "HuggingFaceTB/SmolLM2-135M-Instruct"
EPOCHS, BATCH_TOKENS, LEARNING_RATE, WARM_UP_STEPS, REPLY_TOKENS = 6, 320, 3e-4, 4, 40
_IGNORED = -100


class Student:
    def __init__(self, name=STUDENT):
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def train(self, rows, seed=0, bf16=False):
        """A row has `question` and `answer`, of which only the answer counts towards the loss, or `text`."""
        rng = random.Random(seed)
        examples = [self._example(row) for row in rows]
        batches = [batch for _ in range(EPOCHS) for batch in _batches(examples, rng)]
        self.model.get_input_embeddings().requires_grad_(False)
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(weights, LEARNING_RATE, weight_decay=0, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))
        )
        for batch in batches:
            with torch.autocast("cpu", enabled=bf16):
                loss = self._loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    def answer(self, questions):
        prompts = self.tokenizer([self._prompt(question) for question in questions], padding=True, return_tensors="pt")
        tokens = self.model.generate(**prompts, max_new_tokens=REPLY_TOKENS, do_sample=False)
        return self.tokenizer.batch_decode(tokens[:, prompts["input_ids"].shape[1] :], skip_special_tokens=True)

    def save(self, folder):
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _prompt(self, question):
        turns = [{"role": "user", "content": question}]
        return self.tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)

    def _example(self, row):
        prompt = [] if "text" in row else self.tokenizer.encode(self._prompt(row["question"]))
        learned = self.tokenizer.encode(row["text"] if "text" in row else row["answer"] + self.tokenizer.eos_token)
        return prompt + learned, [_IGNORED] * len(prompt) + learned

    def _loss(self, batch):
        width = max(len(tokens) for tokens, _ in batch)
        tokens = torch.tensor([tokens + [0] * (width - len(tokens)) for tokens, _ in batch])
        labels = torch.tensor([labels + [_IGNORED] * (width - len(labels)) for _, labels in batch])[:, 1:]
        hidden = self.model.model(input_ids=tokens, use_cache=False).last_hidden_state[:, :-1]
        # The output layer is a fifth of the work, so it runs only where there is a label.
        scored = labels != _IGNORED
        return torch.nn.functional.cross_entropy(self.model.lm_head(hidden[scored]), labels[scored])


def _batches(examples, rng):
    """Examples of about one length go together, so that little is padding."""
    batches = [[]]
    for example in sorted(examples, key=lambda example: len(example[0]) + rng.uniform(0, 12)):
        if batches[-1] and (len(batches[-1]) + 1) * len(example[0]) > BATCH_TOKENS:
            batches.append([])
        batches[-1].append(example)
    return rng.sample(batches, len(batches))
