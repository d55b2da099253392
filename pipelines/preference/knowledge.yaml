# Pairs for DPO. The rejected answer is the chosen one with the fact that was asked for changed.
version: "2.0"
input: {from: spans}
output: {type: preference, keep: [fault, right, wrong]}
blocks:
  - name: quiz
    type: QuizBlock
    config:
      config_path: ../grounded/prompts/quiz.yaml
      open_config_path: ../grounded/prompts/open_quiz.yaml
      paraphrase_config_path: ../grounded/prompts/paraphrase.yaml
      judge_config_path: ../grounded/prompts/supported.yaml
      turns: 1

  - name: answer
    type: RewordBlock
    config:
      config_path: ../grounded/prompts/answer.yaml
      judge_config_path: ../grounded/prompts/supported.yaml

  - name: fault
    type: FaultBlock
    config:
      config_path: prompts/fault.yaml
      judge_config_path: ../grounded/prompts/supported.yaml
