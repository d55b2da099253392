"""Feeds the output formats to the programs that they are for.

These are too heavy for `make test`. Install transformers, trl, lm-eval and instructlab-training in another
environment, then run from sdgq's own:

    python benchmarks/consumers.py OTHER_VENV/bin/python
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_formats(root: Path) -> None:
    from collect import write

    from sdgq.config.options import FORMATS, DatasetOptions

    for name in FORMATS:
        write(100, DatasetOptions(output=root / name, format=name, system_prompt="Be brief.", test_size=0.3))


def chat_templates(root: Path) -> None:
    from datasets import load_dataset
    from transformers import AutoTokenizer
    from trl.data_utils import maybe_convert_to_chatml

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    for name in ("messages", "openai", "raft", "sharegpt"):
        rows = load_dataset(str(root / name), split="train")
        for row in rows:
            messages = maybe_convert_to_chatml(row)["messages"]
            text = tokenizer.apply_chat_template(messages, tokenize=False)
            assert len(messages) == 3 and all(turn["content"] in text for turn in messages)
        print(f"ok {name}: {len(rows)} rows through the chat template")


def instructlab_training(root: Path) -> None:
    from instructlab.training.data_process import process_messages_into_input_ids

    for phase in ("knowledge", "skills"):
        source = next(root.glob(f"instructlab/{phase}_train_msgs_*.jsonl"))
        process_messages_into_input_ids(str(source), str(root / phase), 8192, MODEL, 1)
        samples = [json.loads(line) for line in (root / phase / "data.jsonl").read_text().splitlines()]
        assert len(samples) == len(source.read_text().splitlines())
        assert all(max(sample["labels"]) >= 0 for sample in samples)
        print(f"ok {phase}: {len(samples)} samples tokenized by instructlab-training")


def lm_eval_tasks(root: Path) -> None:
    from lm_eval import simple_evaluate
    from lm_eval.tasks import TaskManager

    tasks = TaskManager(include_path=str(next(root.glob("instructlab/node_datasets_*"))), include_defaults=False)
    results = simple_evaluate(model="dummy", tasks=["mmlu_pr"], task_manager=tasks)
    first = results["samples"]["words"][0]
    assert [choice.strip() for _, choice in first["arguments"]] == first["doc"]["choices"]
    print(f"ok mmlu_pr: {len(results['samples']['words'])} questions run by lm-eval")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--read"]:
        for check in (chat_templates, lm_eval_tasks, instructlab_training):
            check(Path(sys.argv[2]))
    elif len(sys.argv) == 2:
        with tempfile.TemporaryDirectory() as folder:
            write_formats(Path(folder))
            sys.exit(subprocess.call([sys.argv[1], __file__, "--read", folder]))
    else:
        sys.exit(__doc__)
