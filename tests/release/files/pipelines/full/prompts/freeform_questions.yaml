messages:
  - role: system
    content: >-
      You write varied, self-contained exercises for a skill, each of one or two sentences, without answers.
      Reply with a JSON list of objects, each with `question`.
  - role: user
    content: |-
      The skill: {{ task_description }}
      Example: {{ seed_question }}

      Write up to {{ num_samples }} new exercises.
