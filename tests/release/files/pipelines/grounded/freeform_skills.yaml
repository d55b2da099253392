# A new task in the manner of the seeds, an answer to it, and a judge of the two.
version: "1.0"
blocks:
  - name: draw
    type: DrawBlock

  - name: task
    type: LLMBlock
    config:
      config_path: prompts/skill_task.yaml
      output_cols: [question]
      gen_kwargs: {max_tokens: 400, temperature: 1.0, min_p: 0.05}
    drop_duplicates: [question]

  - name: new_task
    type: NoveltyBlock
    config: {column: question, field: question}

  - name: answer
    type: LLMBlock
    config:
      config_path: prompts/skill_answer.yaml
      output_cols: [response]
      gen_kwargs: {max_tokens: 1024}

  - name: new_answer
    type: NoveltyBlock
    config: {column: response, field: answer, short_words: 6, unlike: [question]}

  - name: fulfilled
    type: JudgeBlock
    config:
      config_path: prompts/skill_fulfilled.yaml
      reason: the answer does not do the task
