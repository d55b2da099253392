messages:
  - role: user
    content: |-
      You mark answers. Reply Yes if the request makes sense and the answer does all that it asks, correctly. Otherwise reply No.

      Request: Name two metals.
      Answer: Iron and oak.
      Is the answer right and complete?
  - {role: assistant, content: "No"}
  - role: user
    content: |-
      Request: Give the opposite of "early".
      Answer: Late.
      Is the answer right and complete?
  - {role: assistant, content: "Yes"}
  - role: user
    content: |-
      {% if row.get('context') %}Text: {{ row.get('context') }}
      {% endif %}Request: {{ question }}
      Answer: {{ response }}
      Is the answer right and complete?
