messages:
  - role: system
    content: |-
      You write a question that a person sends to a help desk, and that the help desk's manual would not cover. It names the topic.
      {%- if brief %}

      About these people:
      {{ brief }}{% endif %}
  - role: user
    content: |-
      Topic: a kitchen scale
      Ask about: getting it to another country
  - role: assistant
    content: Do you ship this kitchen scale abroad?
  - role: user
    content: |-
      Topic: a ferry
      Ask about: working there
  - role: assistant
    content: Is the ferry hiring deckhands?
  - role: user
    content: |-
      Topic: {{ about }}
      Ask about: {{ topic }}
      {%- if written_in != 'English' %}
      Write in {{ written_in or "the topic's language" }}.{% endif %}
