version: 1
seed: 3
datasets:
- run: 088afd3f7974
  path: .
- run: 99f37c8e03d9
  path: .
  count: 3
- run: outside-612bde71
  path: .
  sampling_size: 0.5
