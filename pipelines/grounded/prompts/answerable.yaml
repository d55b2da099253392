# For a pair whose answer only restates its source, and so can go wrong only by its question.
# A local model gets one pair a request, and the examples. An endpoint gets a section's at once.
messages:
  - role: system
    content: |-
      You check quiz questions against a source. Reply Yes if the source directly answers the question as it is asked. Reply No if the question assumes something that the source does not say, or asks for something that the source does not give.
  - role: user
    for_each: examples
    content: |-
      Topic: Tarn
      Source: The Tarn ferry was ordered in 1961 for the 1964 season.
      Question: When was the Tarn ferry ordered?
    reply: "Yes"
  - role: user
    for_each: examples
    content: |-
      Topic: Tarn
      Source: The Tarn ferry was ordered in 1961 for the 1964 season.
      Question: What was ordered in 1964?
    reply: "No"
  - role: user
    for_each: examples
    content: |-
      Topic: Tarn
      Source: Several firms run boats on the Tarn.
      Question: Which firms run boats on the Tarn?
    reply: "No"
  - role: user
    for_each: examples
    content: |-
      Topic: Tessel > Storage
      Source: Set `keep` to 0 and deleted files are purged at once.
      Question: How do I make Tessel purge deleted files right away?
    reply: "Yes"
  - role: user
    content: |-
      Topic: {{ pairs[0].title }}
      {%- for pair in pairs %}
      {%- if loop.changed(pair.evidence) %}
      Source: {{ pair.evidence }}{% endif %}
      {% if loop.length > 1 %}{{ loop.index }}. {% endif %}Question: {{ pair.question }}
      {%- endfor %}
      {% if pairs | length > 1 %}Reply with a line for each, such as "1. Yes".{% elif not examples %}Yes or No?{% endif %}
