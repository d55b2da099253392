messages:
  - role: system
    content: |-
      You write a question that a person sends to a help desk, and that the help desk's manual would not cover.
      {%- if brief %}

      About these people:
      {{ brief }}{% endif %}
  - role: user
    content: |-
      Topic: Lumo scale
      Ask about: getting it to another country
  - role: assistant
    content: Do you ship the Lumo scale to New Zealand?
  - role: user
    content: |-
      Topic: Velden ferry
      Ask about: working there
  - role: assistant
    content: Is the ferry hiring deckhands?
  - role: user
    content: |-
      Topic: {{ about }}
      Ask about: {{ topic }}
      {%- if language != 'English' %}
      Write in {{ language or "the topic's language" }}.{% endif %}
