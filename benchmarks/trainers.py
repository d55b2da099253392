"""Takes a training step on output folders, unchanged. It needs trl and sentence-transformers, and not sdgq.

python benchmarks/trainers.py --sft assistant --dpo pairs --retriever search --tools calls TEMPLATE.jinja
"""

import json
import math
import tempfile
from pathlib import Path

import click
from datasets import load_dataset

STUDENT, RETRIEVER = "HuggingFaceTB/SmolLM2-135M-Instruct", "sentence-transformers/all-MiniLM-L6-v2"
STEP = {"max_steps": 1, "per_device_train_batch_size": 2, "bf16": False, "report_to": "none", "save_strategy": "no"}


def report(name, folder, trainer):
    loss = trainer.train().training_loss
    if not 0 < loss < math.inf:
        raise SystemExit(f"{name} on {folder}: the loss is {loss}")
    click.echo(f"ok {name} on {folder}: a loss of {loss:.2f}")


def render_tools(folder, template):
    from transformers import AutoTokenizer

    tokenizer, rows = AutoTokenizer.from_pretrained(STUDENT), load_dataset(folder, split="train")
    for row in rows:
        text = tokenizer.apply_chat_template(
            row["messages"], row["tools"], chat_template=Path(template).read_text(), tokenize=False
        )
        reply = text.rpartition(row["question"])[2]
        said = json.dumps(json.loads(row["answer"]), ensure_ascii=False) if row["tool"] else row["answer"]
        if not (said in reply and all(tool["function"]["description"] in text for tool in row["tools"])):
            raise SystemExit(f"{template} does not show this row whole:\n{text}")
    click.echo(f"ok {len(rows)} rows of {folder} through {Path(template).name}")


@click.command(help=__doc__)
@click.option("--sft", multiple=True)
@click.option("--dpo", multiple=True)
@click.option("--retriever", multiple=True)
@click.option("--tools", nargs=2, multiple=True, metavar="DIR TEMPLATE")
def main(sft, dpo, retriever, tools):
    import sentence_transformers as st
    import trl
    from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

    for pair in tools:
        render_tools(*pair)
    with tempfile.TemporaryDirectory() as scratch:
        for folder in sft:
            rows = load_dataset(folder, split="train")
            report("SFT", folder, trl.SFTTrainer(STUDENT, trl.SFTConfig(scratch, **STEP), train_dataset=rows))
        for folder in dpo:
            rows = load_dataset(folder, split="train")
            report("DPO", folder, trl.DPOTrainer(STUDENT, args=trl.DPOConfig(scratch, **STEP), train_dataset=rows))
        for folder in retriever:
            model, rows = st.SentenceTransformer(RETRIEVER), load_dataset(folder, split="train")
            settings, loss = (
                st.SentenceTransformerTrainingArguments(scratch, **STEP),
                MultipleNegativesRankingLoss(model),
            )
            report("sentence-transformers", folder, st.SentenceTransformerTrainer(model, settings, rows, loss=loss))


if __name__ == "__main__":
    main()
