# Worked solutions for a table of problems. They are kept if they end in the reference's answer, or the majority's.
version: "2.0"
input:
  from: rows
  columns:
    problem: [question, prompt, input]
    reference: [final_answer, answer, expected, target, solution]
output: {type: solution}
blocks:
  - name: solve
    type: SolveBlock
    config:
      config_path: prompts/solve.yaml
      gen_kwargs: {n: 4, temperature: 0.7, min_p: 0.05, max_tokens: 1024}
