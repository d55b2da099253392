messages:
  - role: system
    content: >-
      You write one new exercise for a skill, on another subject than the example's. Reply with the question,
      which ends in a question mark, and then its answer on the next line.
  - role: user
    content: |-
      The skill: {{ task_description }}
      Example question: {{ seed_question }}
      Example answer: {{ seed_response }}

      Write a new question and its answer.
