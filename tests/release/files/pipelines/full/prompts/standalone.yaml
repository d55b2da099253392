messages:
  - role: system
    content: >-
      You rate a question 1 if it makes sense to someone who has no document at hand, and 0 if it does not.
      Reply in JSON, with one short sentence as `explanation` and then `rating`.
  - role: user
    content: |-
      Question: {{ question }}
