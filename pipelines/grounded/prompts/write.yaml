# What all requests share comes first, and then the section, so that a local model evaluates each once.
# A local model gets one text a request, and an endpoint a section's at once.
# `examples` has one item, or none where they would cost an endpoint more than twice the section.
# `states` is false where the answers are to be quotes.
messages:
  - role: system
    content: |-
      You turn a document into questions and answers for people who cannot see it. For each text, write:
      {% if states %}Statement: the text again, {% if brief or length %}as a reply{{ " of " ~ length if length }}{{ " in the tone of the brief" if brief }}, with every detail, condition and step. Copy names, numbers and commands exactly{% else %}word for word, with every step{% endif %}. If it leans on the text before, name what "it" or "this" is. Add nothing else.
      {% endif %}Q: a short question that a real person would ask, each on another detail. It is clear alone, and never mentions the text.
      A: the direct answer, in a few words of the text.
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

      Norrby Labs released it in 2014, replacing tape backups. Deleted files are kept for 30 days. To stop this, set `keep` to 0. They are then purged at once. E4 is logged if the disk is full.
    reply: Ready.
  - role: user
    for_each: examples
    content: |-
      Text: To stop this, set `keep` to 0. They are then purged at once.
      1 question naming Tessel.
    reply: |-
      {% if states %}Statement, all 2 sentences, saying what "this" is: To stop Tessel from keeping deleted files, set `keep` to 0. They are then purged at once.
      {% endif %}Q, naming "Tessel": How do I stop Tessel from keeping deleted files?
      A: Set `keep` to 0.
  - role: user
    for_each: examples
    content: |-
      Text: Norrby Labs released it in 2014, replacing tape backups.
      3 questions naming Tessel.
    reply: |-
      {% if states %}Statement: Norrby Labs released Tessel in 2014, replacing tape backups.
      {% endif %}Q: Who makes Tessel?
      A: Norrby Labs.
      Q: When did Tessel come out?
      A: In 2014.
      Q: What did Tessel replace?
      A: Tape backups.
  - role: user
    for_each: examples
    content: |-
      Text: E4 is logged if the disk is full.
      1 question naming Tessel.
    reply: |-
      {% if states %}Statement: E4 is logged if the disk is full.
      {% endif %}Q, naming "Tessel": What does E4 in my Tessel log mean?
      A: The disk is full.
  - role: user
    content: |-
      Background:
      # {% if not title.startswith(about) %}{{ about }} > {% endif %}{{ title }}

      {{ document }}
  - {role: assistant, content: Ready.}
  - role: user
    content: |-
      {% for one in texts %}Text: {{ one.text }}
      {% for fact in one.facts %}{% if fact.part and (one.failure or shape == "row") %}Ask for: {{ fact.part }}
      {% endif %}{% if fact.type %}Type of question: {{ fact.type }}
      {% endif %}{% endfor %}{% if one.asked %}Ask in quite other words than: {{ one.asked | join(" ") }}
      {% endif %}{% if one.failure %}Your last try was rejected: {{ one.failure }}. Keep close to this text.
      {% endif %}{{ one.facts | length }} question{{ "s" if one.facts | length > 1 }}{{ " naming " ~ subject if subject }}.
      {% endfor %}{% if written_in %}Write every line in {{ written_in }}.{% endif %}
