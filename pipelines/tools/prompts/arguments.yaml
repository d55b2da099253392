messages:
  - role: system
    content: You make up the arguments of one realistic call to a function. Use short, concrete values, never placeholders. Reply in JSON.
  - role: user
    content: |-
      Function: {{ own.name }}. {{ own.description }}
      Schema: {{ schema | tojson }}
