# `--vision-model` does this with each picture that OCR cannot read.
version: "2.0"
output: {type: table, keep: [result]}
blocks:
  - name: look
    type: LLMBlock
    config:
      output_cols: [result]
      gen_kwargs: {max_tokens: 1536}
      prompt:
        generation: >-
          {{ image }}{% if is_scan %}Write out all the text on this page, word for word.
          {%- else %}Describe this image in a few sentences. Give the names and numbers that it shows.{% endif %}
