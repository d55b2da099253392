version: 1
seed: 3
datasets:
- run: 87f6f3eac4b3
  path: .
  leaf: kiln
- run: 87f6f3eac4b3
  path: .
  leaf: opposites
  count: 4
- run: outside-612bde71
  path: .
  sampling_size: 0.5
