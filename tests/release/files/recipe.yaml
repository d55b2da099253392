version: 1
seed: 3
datasets:
  - {run: kiln, leaf: kiln}
  - {run: kiln, leaf: opposites, count: 4}
  - {path: general.jsonl, sampling_size: 0.5}
