# The stages and columns of InstructLab's pipeline of this name, with replies held to a schema.
version: "1.0"
blocks:
  - name: gen_contexts
    type: LLMBlock
    config:
      config_path: prompts/context.yaml
      output_cols: [context]
      gen_kwargs: {max_tokens: 2048, temperature: 0.7, n: 10}
    drop_duplicates: [context]

  - name: gen_grounded_questions
    type: LLMBlock
    config:
      config_path: prompts/grounded_questions.yaml
      output_cols: [question]
      batch_kwargs: {num_samples: 3}
      gen_kwargs: {max_tokens: 512}
      json_schema:
        type: array
        minItems: 1
        maxItems: 3
        items:
          type: object
          properties:
            question: {type: string, maxLength: 300}
          required: [question]
          additionalProperties: false
    drop_duplicates: [question]

  - name: eval_grounded_questions
    type: LLMBlock
    config:
      config_path: prompts/question_check.yaml
      output_cols: [evaluation, score]
      gen_kwargs: {max_tokens: 256}
      json_schema:
        type: object
        properties: {evaluation: {type: string, maxLength: 300}, score: {enum: [0, 1]}}
        required: [evaluation, score]
        additionalProperties: false

  - name: filter_grounded_questions
    type: FilterByValueBlock
    config: {filter_column: score, operation: eq, filter_value: 1, convert_dtype: float}
    drop_columns: [evaluation, score, num_samples]

  - name: gen_grounded_responses
    type: LLMBlock
    config:
      config_path: prompts/response.yaml
      output_cols: [response]
      gen_kwargs: {max_tokens: 1024}

  - name: evaluate_grounded_qa_pair
    type: LLMBlock
    config:
      config_path: prompts/pair_check.yaml
      output_cols: [evaluation, score]
      gen_kwargs: {max_tokens: 256}
      json_schema:
        type: object
        properties: {evaluation: {type: string, maxLength: 300}, score: {enum: [1, 2, 3]}}
        required: [evaluation, score]
        additionalProperties: false

  - name: filter_grounded_qa_pair
    type: FilterByValueBlock
    config: {filter_column: score, operation: ge, filter_value: 2, convert_dtype: float}

  - name: combine_question_and_context
    type: CombineColumnsBlock
    config: {columns: [context, question], output_col: question}
