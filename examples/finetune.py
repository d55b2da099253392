"""Fine-tune a student on sdgq's output, and score the held-out questions before and after.

pip install trl
sdgq run examples/manual.md --test-size 0.2 --split-by question -o dataset
python examples/finetune.py dataset --save tuned
"""

import argparse
import re
from collections import Counter

import torch
from datasets import load_dataset
from trl import SFTConfig, SFTTrainer

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("dataset", help="an output folder in the `messages` format, with a test split")
parser.add_argument("--student", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--epochs", type=float, default=6, help="a fact takes several to stick")
parser.add_argument("--steps", type=int, default=-1, help="stop after this many, whatever the epochs")
parser.add_argument("--batch-size", type=int, default=4)
parser.add_argument("--learning-rate", type=float, default=3e-4, help="suits 135M; a larger student needs less")
parser.add_argument("--questions", type=int, default=16, help="how many held-out questions to score")
parser.add_argument("--save", metavar="DIR", help="where to keep the trained model")
args = parser.parse_args()


def word_f1(reply: str, answer: str) -> float:
    said, wanted = (Counter(re.findall(r"\w+", text.lower())) for text in (reply, answer))
    return 2 * (said & wanted).total() / max(said.total() + wanted.total(), 1)


def score(when: str) -> None:
    loss = trainer.evaluate()["eval_loss"]
    tokenizer, model = trainer.processing_class, trainer.model
    tokenizer.padding_side = "left"
    prompts = tokenizer.apply_chat_template(
        list(test["prompt"]), add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
    ).to(model.device)
    tokens = model.generate(**prompts, max_new_tokens=40, do_sample=False, use_cache=True)
    replies = tokenizer.batch_decode(tokens[:, prompts["input_ids"].shape[1] :], skip_special_tokens=True)
    f1 = sum(word_f1(reply, row["completion"][0]["content"]) for reply, row in zip(replies, test, strict=True))
    print(f"{when}: answer loss {loss:.2f}, word F1 {f1 / len(test):.2f} on {len(test)} held-out questions")


data = load_dataset(args.dataset)
if "test" not in data:
    parser.error(f"{args.dataset} has no test split. Collect it with --test-size.")
# As prompt and completion, only the answers count towards the loss.
data = data.map(
    lambda row: {"prompt": row["messages"][:-1], "completion": row["messages"][-1:]},
    remove_columns=data["train"].column_names,
)
test = data["test"].shuffle(seed=0).take(min(args.questions, len(data["test"])))
config = SFTConfig(
    output_dir=args.save,
    num_train_epochs=args.epochs,
    max_steps=args.steps,
    per_device_train_batch_size=args.batch_size,
    learning_rate=args.learning_rate,
    bf16=torch.cuda.is_available(),
    gradient_checkpointing=False,
    save_strategy="no",
    report_to="none",
)
trainer = SFTTrainer(args.student, config, train_dataset=data["train"], eval_dataset=test)
score("before")
trainer.train()
score("after")
if args.save:
    trainer.save_model()
