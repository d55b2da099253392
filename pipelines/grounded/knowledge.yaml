# Evidence first: ask about every fact of each span, and answer with the source's own sentence.
# A model that passes the trial in supported.yaml then puts that answer in its own words.
# To give a stage to another model, add `model: NAME` beside its `type`.
version: "2.0"
input: {from: spans}
output: {type: chat}
blocks:
  - name: quiz
    type: QuizBlock
    config:
      config_path: prompts/quiz.yaml
      open_config_path: prompts/open_quiz.yaml
      paraphrase_config_path: prompts/paraphrase.yaml
      join_config_path: prompts/join.yaml
      judge_config_path: prompts/supported.yaml

  - name: answer
    type: RewordBlock
    config:
      config_path: prompts/answer.yaml
      judge_config_path: prompts/supported.yaml
