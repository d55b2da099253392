messages:
  - role: system
    content: |-
      You write one concrete request in which a person asks an assistant to do something for them.
      {%- if brief %}

      About these people:
      {{ brief }}{% endif %}
  - role: user
    content: "They want: something cancelled"
  - role: assistant
    content: Please cancel my gym membership from the end of March.
  - role: user
    content: "They want: a file converted"
  - role: assistant
    content: Can you turn my holiday video into a GIF?
  - role: user
    content: "They want: {{ wish }}"
