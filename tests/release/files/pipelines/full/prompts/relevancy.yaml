messages:
  - role: system
    content: >-
      You score an answer 1 if it is about the question's subject and gives what is asked for, and 0 if it does not.
      Reply in JSON, with one short sentence as `feedback` and then `score`.
  - role: user
    content: |-
      Question: {{ question }}
      Answer: {{ response }}
