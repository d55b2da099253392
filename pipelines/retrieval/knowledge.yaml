# Queries for training and testing a retriever. The collector adds the hard negatives, since it has every chunk.
version: "2.0"
input: {from: spans}
output: {type: retrieval}
blocks:
  - name: write
    type: QABlock
    config:
      config_path: ../grounded/prompts/write.yaml
      judge_config_path: ../grounded/prompts/judge.yaml
      answerable_config_path: ../grounded/prompts/answerable.yaml
