# sdgq collect RUN --recipe examples/recipe.yaml -o mixed
version: 1
seed: 0
datasets:
  # With no `run` or `path`, a part takes the rows of the runs on the command line.
  - weight: 0.8
  # Some general rows help a student keep what it could already do. A local file works here too.
  - path: HuggingFaceH4/no_robots:train
    weight: 0.2
