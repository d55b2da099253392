# A question on each part of a span. What every request shares comes first, so that it is evaluated once.
# Seeds and earlier questions are shown only to an `able` model, one that passes the trial: others copy them.
messages:
  - role: system
    content: |-
      You write quiz questions for people who have never seen the source, so each question names its subject in full. For each part of the fact, write one question, and copy its short answer.
  - role: user
    content: |-
      Topic: Velden ferry
      Fact: Built by the Norrby shipyard in 1964, the vessel carries 40 cars across Lake Orla, but it stays in port in winter because of drifting ice.
  - role: assistant
    content: |-
      Part: Built by the Norrby shipyard
      Q: Which shipyard built the Velden ferry?
      A: the Norrby shipyard
      Part: in 1964
      Q: When did the Norrby shipyard build the Velden ferry?
      A: 1964
      Part: the vessel carries 40 cars across Lake Orla
      Q: How many cars does the Velden ferry carry across Lake Orla?
      A: 40
      Part: but it stays in port in winter because of drifting ice
      Q: Why does the Velden ferry stay in port in winter?
      A: drifting ice
  - role: user
    content: |-
      Topic: Tessel
      Section: Storage
      Fact: The `--keep` option protects recent files. They are then moved to the archive folder.
  - role: assistant
    content: |-
      Part: The `--keep` option protects recent files
      Q: What does the `--keep` option do in Tessel?
      A: protects recent files
      Part: They are then moved to the archive folder
      Q: Where does Tessel move the files that `--keep` protects?
      A: to the archive folder
  - role: user
    content: |-
      {% if able and document_outline %}The document: {{ document_outline | trim | truncate(300) }}
      {% endif %}{% if able and seeds %}Follow the style of these questions, but not their content:
      {% for seed in seeds[::(seeds | length // 3) or 1][:3] %}- {{ seed.question | trim | truncate(200) }}
      {% endfor %}{% endif %}Topic: {{ about }}
      {% if ' > ' in title %}Section: {{ title.partition(' > ')[2] }}
      {% endif %}{% if lead %}Background: {{ lead }}
      {% endif %}Fact: {{ statement }}
      {%- if shape in ('procedure', 'code') %}
      Ask how this is done.{% elif shape == 'list' %}
      Ask for the whole list.{% endif %}
      {%- if language != 'English' %}
      Write the questions in {{ language or "the fact's language" }}.{% endif %}
      {%- if retry %}{% for part in parts %}
      Ask about "{{ part.text }}"{% if part.fault %}, and avoid this fault: {{ part.fault }}{% endif %}.{% endfor %}
      {%- elif turn %}
      Ask from the other side: put an earlier answer in the question, and ask for another detail.
      {%- for part in parts %}{% if part.fault %}
      On part {{ loop.index }}, avoid this fault: {{ part.fault }}.{% endif %}
      {%- for question in part.asked if able %}
      Asked already: {{ question }}{% endfor %}{% endfor %}{% endif %}
