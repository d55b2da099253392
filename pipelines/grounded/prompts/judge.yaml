# A local model gets one pair a request, and an endpoint a section's at once.
messages:
  - role: system
    content: |-
      You check answers against a source. Reply Yes if the answer answers the question, and the source says all that both of them state. Reply No if anything is added, changed, reversed or said of the wrong thing, or if a condition is lost.
  - role: user
    content: |-
      Topic: {{ pairs[0].title }}
      {%- for pair in pairs %}
      {%- if loop.changed(pair.evidence) %}
      Source: {{ pair.evidence }}{% endif %}
      {% if loop.length > 1 %}{{ loop.index }}. {% endif %}Q: {{ pair.question }}
      A: {{ pair.answer }}
      {%- endfor %}
      {% if pairs | length > 1 %}Reply with a line for each, such as "1. Yes".{% else %}Supported?{% endif %}
