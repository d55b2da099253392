# What every request shares comes first, then what a leaf's share, then the span: each is evaluated once.
messages:
  - role: system
    content: |-
      You write one question about a passage, for someone who has never seen it.
      - The passage alone must answer the question.
      - Name the subject in full, using the section's title. Never write "it", "this", "the passage" or "the text".
      - Do not give the answer away, and ask for only one thing.
      - A plan or a claim must be asked about as a plan or a claim.
      Reply with the question only.
  - role: user
    content: |-
      Section: Marsh owl > Breeding
      Passage: Females nest in tall grass because it hides the eggs from foxes.
      Ask why something is so.
  - role: assistant
    content: Why do female marsh owls nest in tall grass?
  - role: user
    content: |-
      Section: Velden > Transport
      Passage: The town's one ferry is the Tarn II. It carries 40 cars.
      Ask what, who, when, where or how many.
  - role: assistant
    content: How many cars does the Tarn II ferry in Velden carry?
  - role: user
    content: |-
      {% if document_outline %}The document: {{ document_outline | trim | truncate(300) }}
      {% endif %}{% if seeds %}Follow the style of these questions, but not their content:
      {% for seed in seeds[::(seeds | length // 3) or 1][:3] %}- {{ seed.question | trim | truncate(200) }}
      {% endfor %}{% endif %}
      Section: {{ title }}
      {% if lead %}Background, not to be asked about: {{ lead }}
      {% endif %}Passage: {{ statement }}
      {{ {
        'fact': 'Ask what, who, when, where or how many.',
        'why': 'Ask why something is so.',
        'how': 'Ask how something is done.',
        'comparison': 'Ask how the things compare.',
        'list': 'Ask for the whole list.',
        'procedure': 'Ask how to do the whole task.',
      }[kind] }}
      {%- if earlier %} Come at it from another side than these, in other words:
      {% for question in earlier %}- {{ question }}
      {% endfor %}{% endif %}
      {%- if language != 'English' %} Write in {{ language or "the passage's language" }}.{% endif %}
