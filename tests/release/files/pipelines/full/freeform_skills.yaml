# The stages and columns of InstructLab's pipeline of this name, with replies held to a schema.
version: "1.0"
blocks:
  - name: gen_questions
    type: LLMBlock
    config:
      config_path: prompts/freeform_questions.yaml
      output_cols: [question]
      batch_kwargs: {num_samples: 30}
      gen_kwargs: {max_tokens: 3072}
      json_schema:
        type: array
        minItems: 1
        maxItems: 30
        items:
          type: object
          properties:
            question: {type: string, maxLength: 300}
          required: [question]
          additionalProperties: false
    drop_duplicates: [question]

  - name: eval_questions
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

  - name: filter_questions
    type: FilterByValueBlock
    config: {filter_column: score, operation: eq, filter_value: 1, convert_dtype: float}
    drop_columns: [evaluation, score, num_samples]

  - name: gen_responses
    type: LLMBlock
    config:
      config_path: prompts/response.yaml
      output_cols: [response]
      gen_kwargs: {max_tokens: 1024}

  - name: evaluate_qa_pair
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

  - name: filter_qa_pair
    type: FilterByValueBlock
    config: {filter_column: score, operation: ge, filter_value: 2, convert_dtype: float}
    drop_columns: [evaluation, score]
