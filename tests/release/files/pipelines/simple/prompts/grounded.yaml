messages:
  - role: system
    content: >-
      You write one new exercise for a skill, which the given text is enough to answer. Reply with the
      question, which ends in a question mark, and then its answer on the next line.
  - role: user
    content: |-
      The skill: {{ task_description }}
      Text:
      {{ seed_context }}

      Example question: {{ seed_question }}
      Example answer: {{ seed_response }}

      Write a new question about the text, and its answer.
