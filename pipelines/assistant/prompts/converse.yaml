# The variables are those of grounded/prompts/write.yaml. Each text gets one exchange.
# A follow-up is not shown the question before it, which a small teacher would only ask again.
messages:
  - role: system
    content: |-
      You write exchanges between customers and a help desk, on the texts of a document that the customers cannot see. For each text, write:
      {% if states %}Statement: the text as the help desk would say it to a customer{{ ", in " ~ length if length }}. Keep its words, with every detail, condition and step. If it leans on the text before, name what "it" or "this" is. Add nothing else, and promise nothing.
      {% endif %}Q: the customer's message, in everyday words. It ends in one question that the text answers.
      A: the direct answer, in a few words.
      {%- if brief %}

      Follow this brief:
      {{ brief }}{% endif %}
  - role: user
    for_each: examples
    content: |-
      Background:
      # Tessel > Storage

      E4 is logged if the disk is full. Deleted files are kept for 30 days unless `keep` is 0. To stop this, set `keep` to 0.
    reply: Ready.
  - role: user
    for_each: examples
    content: |-
      Text: Deleted files are kept for 30 days unless `keep` is 0.
      They tell their situation in one sentence, then ask, naming Tessel.
    reply: |-
      {% if states %}Statement: Your deleted files are kept for 30 days unless `keep` is 0.
      {% endif %}Q, naming "Tessel": I binned a report last week. Does Tessel still have it?
      A: Yes.
  - role: user
    for_each: examples
    content: |-
      Text: E4 is logged if the disk is full.
      They ask in a few casual words, naming Tessel.
    reply: |-
      {% if states %}Statement: E4 is logged if your disk is full.
      {% endif %}Q, naming "Tessel": What's this E4 in my Tessel log?
      A: A full disk.
  - role: user
    for_each: examples
    content: |-
      Text: To stop this, set `keep` to 0.
      They say what they want to do, then ask, naming Tessel.
    reply: |-
      {% if states %}Statement, saying what "this" is: To stop Tessel from keeping your deleted files, set `keep` to 0.
      {% endif %}Q, naming "Tessel": I want deleted files gone at once. How do I set that up in Tessel?
      A: Set `keep` to 0.
  - role: user
    content: |-
      Background:
      # {% if not title.startswith(about) %}{{ about }} > {% endif %}{{ title }}

      {{ document }}
  - {role: assistant, content: Ready.}
  - role: user
    content: |-
      {% for one in texts %}Text: {{ one.text }}
      {% if one.facts[0].type %}Type of question: {{ one.facts[0].type }}
      {% endif %}{% if one.asked %}Ask in quite other words than: {{ one.asked | join(" ") }}
      {% endif %}{% if one.failure %}Your last try was rejected: {{ one.failure }}. Keep close to this text.
      {% endif %}{% if one.follows %}They ask a short question.
      {% else %}They {{ one.style }}{{ ", naming " ~ subject if subject }}.
      {% endif %}{% endfor %}{% if written_in %}Write every line in {{ written_in }}.{% endif %}
