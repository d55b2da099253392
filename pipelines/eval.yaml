# `sdgq eval` has each model answer the questions with this. A reply that runs on is scored as far as it got.
version: "2.0"
output: {type: table, keep: [reply]}
blocks:
  - name: reply
    type: LLMMessagesBlock
    config: {input_col: messages, output_col: reply, max_tokens_col: max_tokens, keep_unfinished: true}
