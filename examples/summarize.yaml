# sdgq run examples/summarize.yaml --dataset examples/tickets.csv
version: "1.0"
blocks:
  - name: subject
    type: LLMBlock
    config:
      prompt:
        messages:
          - {role: system, content: You write a subject line of a few words for a support ticket.}
          - {role: user, content: "{{ text }}"}
      output_cols: [subject]
      regex: "[A-Z][a-z]*( [a-z]+){1,6}"
      gen_kwargs: {max_tokens: 100}
