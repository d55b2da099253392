version: "1.0"
blocks:
  - name: title
    type: IterBlock
    config:
      num_iters: 2
      block_type: LLMBlock
      prompt: {generation: "Give a title for: {{ text }}"}
      output_cols: [title]
      gen_kwargs: {temperature: 1.0, max_tokens: 20}
  - name: mark
    type: LLMBlock
    model: marker
    config:
      prompt: {generation: "Mark: {{ title }}"}
      output_cols: [mark]
