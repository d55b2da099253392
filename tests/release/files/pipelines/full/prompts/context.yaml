messages:
  - role: system
    content: >-
      You write a text on which a skill can be practised. It has the form and length of the example, and
      another subject. Reply with the text only.
  - role: user
    content: |-
      The skill: {{ task_description }}
      Example:
      {{ seed_context }}

      Write a new text.
