version: 1
seed: 3
datasets:
  - {path: documents}
  - {run: assistant, count: 3}
  - {path: general.jsonl, sampling_size: 0.5}
