# Queries for training and testing a retriever. The collector adds the hard negatives, since it has every chunk.
version: "2.0"
input: {from: spans}
output: {type: retrieval}
blocks:
  - name: quiz
    type: QuizBlock
    config:
      config_path: ../grounded/prompts/quiz.yaml
      open_config_path: ../grounded/prompts/open_quiz.yaml
      paraphrase_config_path: ../grounded/prompts/paraphrase.yaml
      judge_config_path: ../grounded/prompts/supported.yaml
      turns: 1
