messages:
  - role: system
    content: |-
      You write exchanges between customers and a help desk, on the texts of a document that the customers cannot see.
      Q: the customer's message, in everyday words. It ends in a question that the latest text answers.
      A: the help desk's reply, in {{ length or "one or two sentences" }}, with the direct answer first. Copy names, numbers and commands exactly, and give every step. Say only what the text says, and promise nothing. The background only tells you what it is about.
      {%- if brief %}

      Follow this brief:
      {{ brief }}{% endif %}
  - role: user
    for_each: examples
    content: |-
      Background:
      # Tessel > Storage

      E4 is logged if the disk is full. Deleted files are kept for 30 days unless `keep` is 0.

      Name Tessel in each question.
    reply: Ready.
  - role: user
    for_each: examples
    content: |-
      Text: Deleted files are kept for 30 days unless `keep` is 0.
      They tell their situation in one sentence, then ask.
    reply: |-
      Q: I binned a report last week. Does Tessel still have it?
      A: Yes, Tessel keeps deleted files for 30 days, unless you have set `keep` to 0.
  - role: user
    for_each: examples
    content: |-
      Text: E4 is logged if the disk is full.
      They ask in a few casual words.
    reply: |-
      Q: What's this E4 in my Tessel log?
      A: Tessel logs E4 if your disk is full.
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
      {% endif %}{% for fact in facts %}Text: {{ fact.text }}
      {% if fact.follows %}They have just asked "{{ fact.follows }}", and now ask a short question on this text.
      {% else %}They {{ fact.style }}.
      {% endif %}{% if fact.type %}Type of question: {{ fact.type }}
      {% endif %}{% if fact.asked %}Ask in quite other words than: {{ fact.asked | join(" ") }}
      {% endif %}{% if fact.failure %}Your last try was rejected: {{ fact.failure }}. Keep close to this text.
      {% endif %}{% endfor %}{% if written_in %}Write every question and answer in {{ written_in }}.{% endif %}
