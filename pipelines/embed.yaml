# The collector has `--embedding-model` do this.
version: "2.0"
output: {type: table, keep: [result]}
blocks:
  - name: embed
    type: EmbeddingBlock
    config: {input_col: texts, output_col: result, encoding: base64, truncate: true}
