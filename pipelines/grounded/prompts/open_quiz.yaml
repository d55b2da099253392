# Questions on a span as a whole. With no parts to follow, a model asks what spans them, and from other sides.
messages:
  - role: system
    content: |-
      You write quiz questions for people who have never seen the source, so each question names its subject in full. Ask about each detail of the fact, and copy the short answer.
  - role: user
    content: |-
      Topic: Saltmarsh (opera)
      Fact: In 1931 Mira Oakes hired a choir of fishermen, sailors and dockers. They rehearsed in a barn, led by the organist Leo Brandt.
  - role: assistant
    content: |-
      Q: Who hired the choir for the opera Saltmarsh in 1931?
      A: Mira Oakes
      Q: What kinds of people were in the choir that Mira Oakes hired for Saltmarsh?
      A: fishermen, sailors and dockers
      Q: Where did Leo Brandt lead the rehearsals of the Saltmarsh choir?
      A: in a barn
  - role: user
    content: |-
      Topic: Tessel
      Section: Storage
      Fact: If the disk is full, run `tessel purge`, which deletes old logs.
  - role: assistant
    content: |-
      Q: What should you do in Tessel if the disk is full?
      A: run `tessel purge`
      Q: What does `tessel purge` delete?
      A: old logs
  - role: user
    content: |-
      Topic: {{ about }}
      {% if ' > ' in title %}Section: {{ title.partition(' > ')[2] }}
      {% endif %}{% if lead %}Background: {{ lead }}
      {% endif %}Fact: {{ statement }}
      {%- if language != 'English' %}
      Write the questions in {{ language or "the fact's language" }}.{% endif %}
      {%- for part in parts if able %}{% if part.fault %}
      On "{{ part.text }}", avoid this fault: {{ part.fault }}.{% endif %}{% for question in part.asked %}
      Asked already: {{ question }}{% endfor %}{% endfor %}
