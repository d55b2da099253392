# Pairs for DPO. The rejected answer is the chosen one with the fact that was asked for changed.
version: "2.0"
input: {from: spans}
output: {type: preference, keep: [fault, right, wrong]}
blocks:
  - name: write
    type: QABlock
    config:
      config_path: ../grounded/prompts/write.yaml
      judge_config_path: ../grounded/prompts/judge.yaml
      answerable_config_path: ../grounded/prompts/answerable.yaml

  - name: fault
    type: FaultBlock
    config:
      config_path: prompts/fault.yaml
      judge_config_path: ../grounded/prompts/judge.yaml
