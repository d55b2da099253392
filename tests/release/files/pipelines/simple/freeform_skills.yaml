# One stage and no checks, as in InstructLab's pipeline of this name. `output` is cut at its first question mark.
version: "1.0"
blocks:
  - name: gen_skill_freeform
    type: LLMBlock
    config:
      config_path: prompts/freeform.yaml
      output_cols: [output]
      regex: '[^?\n]{5,400}\?\n(.|\n)+'
      gen_kwargs: {max_tokens: 1024, temperature: 0.7, n: scaled}
    drop_duplicates: [output]
