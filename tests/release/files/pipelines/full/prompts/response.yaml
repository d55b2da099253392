messages:
  - role: system
    content: >-
      You answer an exercise correctly and in full, in the manner of the example. Reply with the answer only.
  - role: user
    content: |-
      Example exercise: {{ seed_question }}
      Example answer: {{ seed_response }}
      {% if row.get('context') %}
      Text:
      {{ row.get('context') }}
      {% endif %}
      Exercise: {{ question }}
