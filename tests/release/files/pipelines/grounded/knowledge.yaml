# Evidence first: pick a span, ask about it, answer from it, and check the pair, cheapest check first.
# To give a stage to another model, add `model: NAME` beside its `type`.
version: "1.0"
blocks:
  - name: spans
    type: SpanBlock

  - name: trial
    type: TrialBlock
    config:
      config_paths: [prompts/supported.yaml]

  - name: question
    type: QuestionBlock
    config:
      config_path: prompts/question.yaml
      plain_config_path: prompts/question_plain.yaml

  - name: answer
    type: AnswerBlock
    config:
      config_path: prompts/answer.yaml

  - name: supported
    type: JudgeBlock
    config:
      config_path: prompts/supported.yaml
      reason: the source does not support the answer
      fallback: supported

  - name: answered
    type: JudgeBlock
    config:
      config_path: prompts/answered.yaml
      reason: the answer does not answer the question
      fallback: answered
