# What all requests share comes first, and then the section, so that a local model evaluates each once.
# A local model gets one fact a request, and an endpoint a section's at once.
# `examples` has one item, or none where they would cost an endpoint more than twice the section.
messages:
  - role: system
    content: |-
      You turn a document into questions and answers for people who cannot see it.
      Q: a short question that a real person would ask, and that the latest text answers. It names its subject, so that it is clear alone, and never mentions the text.
      A: the direct answer first, in {{ length or "a full sentence" }}, with the details and conditions of that text. Copy names, numbers and commands exactly, and give every step. Say only what the text says. The background only tells you what it is about.
      {%- if brief %}

      Follow this brief:
      {{ brief }}{% endif %}
      {%- if document_outline %}

      The document: {{ document_outline | trim | truncate(300) }}{% endif %}
      {%- if seeds %}

      Questions in the style that is wanted, on other text:
      {%- for seed in seeds[::(seeds | length // 3) or 1][:3] %}
      - {{ seed.question | trim | truncate(200) }}{% endfor %}{% endif %}
  - role: user
    for_each: examples
    content: |-
      Background:
      # Tessel > Storage

      Norrby Labs released it in 2014, replacing tape backups. Deleted files are kept for 30 days. To stop this, set `keep` to 0. E4 is logged if the disk is full.

      Name Tessel in each question.
    reply: Ready.
  - role: user
    for_each: examples
    content: "Text: To stop this, set `keep` to 0."
    reply: |-
      Q: How do I stop Tessel from keeping deleted files?
      A: Set `keep` to 0 to stop Tessel from keeping deleted files.
  - role: user
    for_each: examples
    content: |-
      Text: Norrby Labs released it in 2014, replacing tape backups.
      Ask for: replacing tape backups
    reply: |-
      Q: What did Tessel replace?
      A: Tessel replaced tape backups when Norrby Labs released it in 2014.
  - role: user
    for_each: examples
    content: "Text: E4 is logged if the disk is full."
    reply: |-
      Q: What does E4 in my Tessel log mean?
      A: Tessel logs E4 if the disk is full.
  - role: user
    content: |-
      Background:
      # {% if not title.startswith(about) %}{{ about }} > {% endif %}{{ title }}

      {{ document }}
      {%- if subject %}

      Name {{ subject }} in each question.{% endif %}
  - {role: assistant, content: Ready.}
  - role: user
    content: |-
      {% if facts | length > 1 or not examples %}Write {{ facts | length }} pair(s) of lines "Q: " and "A: ", in this order.
      {% endif %}{% for fact in facts %}
      {%- if loop.changed(fact.text) or not fact.part %}Text: {{ fact.text }}
      {% endif %}{% if fact.part %}Ask for: {{ fact.part }}
      {% endif %}{% if fact.type %}Type of question: {{ fact.type }}
      {% endif %}{% if fact.asked %}Ask in quite other words than: {{ fact.asked | join(" ") }}
      {% endif %}{% if fact.failure %}Your last try was rejected: {{ fact.failure }}. Keep close to this text.
      {% endif %}{% endfor %}{% if written_in %}Write every question and answer in {{ written_in }}.{% endif %}
