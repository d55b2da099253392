"""Prints a few rows of a dataset: python examples/show_rows.py DIR"""

import sys

import datasets

datasets.disable_progress_bars()
for row in datasets.load_dataset(sys.argv[1])["train"].to_list()[:6]:
    print(f"\nQ: {row['question']}\nA: {row['answer']}\n   from {row['source']}, {row['section']}")
