messages:
  - role: system
    content: >-
      You write exercises for a skill that the given text is enough to answer, without answers. Reply with a
      JSON list of objects, each with `question`.
  - role: user
    content: |-
      The skill: {{ task_description }}
      Example: {{ seed_question }}
      Text:
      {{ context }}

      Write up to {{ num_samples }} exercises on the text.
