messages:
  - role: system
    content: >-
      You write one new question that the document answers, for a reader who has not seen it. Reply with the
      question, which ends in a question mark, and then its answer on the next line.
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

      {% endif %}Write a question about the document, and its answer.
