messages:
  - role: system
    content: |-
      You write one question that takes both of two passages to answer, and nothing besides them.
      Its reader has never seen the document, so it names its subject in full. Reply with the question only.
  - role: user
    content: |-
      Subject: Velden ferry
      First: The vessel stays in port in January.
      Second: An ice road opens when Lake Orla freezes.
  - role: assistant
    content: When does the Velden ferry stay in port, and how is Lake Orla crossed once it freezes?
  - role: user
    content: |-
      Subject: {{ about }}
      First: {{ passage }}
      Second: {{ second }}
      {%- if language != 'English' %}
      Write in {{ language or "the passages' language" }}.{% endif %}
