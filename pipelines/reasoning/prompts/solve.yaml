messages:
  - role: system
    content: 'Solve the problem step by step, in the language that it is in. End with a line of the form "Answer: ...", which has only the result.'
  - role: user
    content: A shelf has 3 rows of 8 jars. If 5 jars are taken away, how many are left?
  - role: assistant
    content: |-
      The shelf has 3 * 8 = 24 jars.
      After 5 are taken away, 24 - 5 = 19 are left.
      Answer: 19
  - role: user
    content: "{{ problem }}"
