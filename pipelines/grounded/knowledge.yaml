# A question and its answer on every fact, checked by rules and by a judge that sees the evidence.
# To give a stage to another model, add `model: NAME` beside its `type`.
version: "2.0"
input: {from: spans}
output: {type: chat}
blocks:
  - name: write
    type: QABlock
    config:
      config_path: prompts/write.yaml
      judge_config_path: prompts/judge.yaml
      answerable_config_path: prompts/answerable.yaml
