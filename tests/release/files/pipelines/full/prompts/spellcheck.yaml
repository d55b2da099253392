messages:
  - role: system
    content: >-
      You correct the spelling of a text and change nothing else. Reply with the corrected text only.
  - role: user
    content: |-
      {{ document }}
