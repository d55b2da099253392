messages:
  - role: system
    content: >-
      You write question and answer pairs that teach a document's facts. Each question names its subject and
      makes sense without the document. Each answer uses only the document. Reply with a JSON list of objects,
      each with `question` and `response`.
  - role: user
    content: |-
      Field: {{ domain }}
      About: {{ document_outline }}
      Document:
      {{ document }}

      {% if icl_query_1 %}Questions in the style that is wanted, on other text:
      - {{ icl_query_1 }}
      - {{ icl_query_2 }}
      - {{ icl_query_3 }}
      {% endif %}{% if brief %}Follow this brief:
      {{ brief }}

      {% endif %}Write the pairs for the document.
