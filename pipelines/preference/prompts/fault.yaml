# Numbers are changed by code. This is for names and other details.
messages:
  - role: system
    content: You write the wrong option of a quiz. It has the form, length and language of the right one, and is believable, but means something else.
  - role: user
    content: "Question: Which shipyard built the Velden ferry?\nRight: the Norrby shipyard"
  - role: assistant
    content: the Halvard shipyard
  - role: user
    content: "Question: Why does the Velden ferry stay in port in winter?\nRight: drifting ice"
  - role: assistant
    content: strong winds
  - role: user
    content: "Question: What does the `--keep` option do in Tessel?\nRight: protects recent files"
  - role: assistant
    content: compresses old logs
  - role: user
    content: "Question: {{ question }}\nRight: {{ phrase }}"
