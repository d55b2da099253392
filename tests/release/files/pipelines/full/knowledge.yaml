# The stages and columns of InstructLab's pipeline of this name, with replies held to a schema.
version: "1.0"
blocks:
  - name: duplicate_document_col
    type: DuplicateColumnsBlock
    config:
      columns_map: {document: base_document}

  # Each seed's row makes the same request here, and a job sends it once.
  - name: gen_spellcheck
    type: LLMBlock
    config:
      config_path: prompts/spellcheck.yaml
      output_cols: [spellcheck]
      gen_kwargs: {max_tokens: 2048}

  - name: flatten_auxiliary_columns
    type: FlattenColumnsBlock
    config: {var_cols: [spellcheck, base_document], value_name: corrected_document, var_name: dataset_type}

  - name: rename_to_document_column
    type: RenameColumnsBlock
    config:
      columns_map: {document: raw_document, corrected_document: document}

  - name: gen_knowledge
    type: LLMBlock
    config:
      config_path: prompts/knowledge.yaml
      output_cols: [question, response]
      gen_kwargs: {max_tokens: 2048}
      json_schema:
        type: array
        minItems: 1
        maxItems: 6
        items:
          type: object
          properties:
            question: {type: string, maxLength: 300}
            response: {type: string, maxLength: 800}
          required: [question, response]
          additionalProperties: false
    drop_duplicates: [question]

  - name: eval_faithfulness_qa_pair
    type: LLMBlock
    config:
      config_path: prompts/faithfulness.yaml
      output_cols: [explanation, judgment]
      gen_kwargs: {max_tokens: 256}
      json_schema:
        type: object
        properties: {explanation: {type: string, maxLength: 300}, judgment: {enum: ["YES", "NO"]}}
        required: [explanation, judgment]
        additionalProperties: false

  - name: filter_faithfulness
    type: FilterByValueBlock
    config: {filter_column: judgment, operation: eq, filter_value: "YES"}
    drop_columns: [explanation, judgment]

  # Pass or fail: a middle mark would be dropped as well, and small models give it to everything.
  - name: eval_relevancy_qa_pair
    type: LLMBlock
    config:
      config_path: prompts/relevancy.yaml
      output_cols: [feedback, score]
      gen_kwargs: {max_tokens: 256}
      json_schema:
        type: object
        properties: {feedback: {type: string, maxLength: 300}, score: {enum: [0, 1]}}
        required: [feedback, score]
        additionalProperties: false

  - name: filter_relevancy
    type: FilterByValueBlock
    config: {filter_column: score, operation: eq, filter_value: 1, convert_dtype: float}
    drop_columns: [feedback, score]

  - name: eval_verify_question
    type: LLMBlock
    config:
      config_path: prompts/standalone.yaml
      output_cols: [explanation, rating]
      gen_kwargs: {max_tokens: 256}
      json_schema:
        type: object
        properties: {explanation: {type: string, maxLength: 300}, rating: {enum: [0, 1]}}
        required: [explanation, rating]
        additionalProperties: false

  - name: filter_verify_question
    type: FilterByValueBlock
    config: {filter_column: rating, operation: eq, filter_value: 1, convert_dtype: float}
    drop_columns: [explanation, rating]

datamixing:
  auxiliary_instructions:
    spellcheck:
      - Give this text again with its spelling put right.
      - Find the misspelt words in this text, and return it with them corrected.
