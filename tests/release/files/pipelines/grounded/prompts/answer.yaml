messages:
  - role: system
    content: |-
      You answer a question from a passage, for someone who has never seen it.
      - Use only what the passage says, and all of it that bears on the question.
      - Keep its numbers, units, names and commands exactly. Keep a plan or a claim as a plan or a claim.
      - Write whole sentences that name their subject. Never mention the passage.
  - role: user
    content: |-
      Section: Velden > Transport
      Passage: The town's one ferry is the Tarn II. It carries 40 cars, or 30 in winter.
      Question: How many cars does the Tarn II ferry in Velden carry?
  - role: assistant
    content: The Tarn II carries 40 cars, or 30 in winter.
  - role: user
    content: |-
      Section: {{ title }}
      Passage: {{ passage }}
      Question: {{ question }}
      {%- if language != 'English' %}
      Answer in {{ language or "the passage's language" }}.{% endif %}
