messages:
  - role: system
    content: >-
      You check whether a document backs a statement: YES if it does, NO if it does not. Reply in JSON, with
      one short sentence as `explanation` and then `judgment`.
  - role: user
    content: |-
      Document:
      {{ document }}

      Statement: {{ response }}
