messages:
  - role: system
    content: >-
      You score an answer: 1 if it is wrong, 2 if it is right but bare, 3 if it is right and thorough. Reply
      in JSON, with one short sentence as `evaluation` and then `score`.
  - role: user
    content: |-
      {% if row.get('context') %}Text:
      {{ row.get('context') }}

      {% endif %}Exercise: {{ question }}
      Answer: {{ response }}
