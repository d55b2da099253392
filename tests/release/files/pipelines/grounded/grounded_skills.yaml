# A new context in the manner of the seeds, a task on it, an answer, and a judge of the three.
version: "1.0"
blocks:
  - name: draw
    type: DrawBlock

  - name: context
    type: LLMBlock
    config:
      config_path: prompts/skill_context.yaml
      output_cols: [context]
      gen_kwargs: {max_tokens: 1024, temperature: 1.0, min_p: 0.05}
    drop_duplicates: [context]

  - name: new_context
    type: NoveltyBlock
    config: {column: context, field: context}

  # A seed's instruction may come again: with a new context, it is a new task.
  - name: task
    type: LLMBlock
    config:
      config_path: prompts/skill_instruction.yaml
      output_cols: [question]
      gen_kwargs: {max_tokens: 200, temperature: 0.7, min_p: 0.1}

  - name: new_task
    type: NoveltyBlock
    config: {column: question, unlike: [context]}

  - name: answer
    type: LLMBlock
    config:
      config_path: prompts/skill_answer.yaml
      output_cols: [response]
      gen_kwargs: {max_tokens: 1024}

  - name: new_answer
    type: NoveltyBlock
    config: {column: response, field: answer, short_words: 6, unlike: [question, context]}

  - name: fulfilled
    type: JudgeBlock
    config:
      config_path: prompts/skill_fulfilled.yaml
      reason: the answer does not do the task
