# What every request shares comes first, then the span, then what its turn adds: each is evaluated once.
# Seeds and earlier questions are shown only to an `able` model, one that passes the trial: others copy them.
messages:
  - role: system
    content: |-
      You turn a passage of a document into quiz questions. Go through it part by part. For each part, write one question that the part answers, and copy the short answer from the part.
      The player has never seen the document, so every question names its subject in full.
  - role: user
    content: |-
      Subject: Velden ferry
      Passage: Built by the Norrby shipyard in 1964, the vessel carries 40 cars across Lake Orla, but it stays in port in winter because of drifting sheet ice.
  - role: assistant
    content: |-
      Part: Built by the Norrby shipyard
      Q: Which shipyard built the Velden ferry?
      A: the Norrby shipyard
      Part: in 1964
      Q: In what year was the Velden ferry built?
      A: 1964
      Part: the vessel carries 40 cars across Lake Orla
      Q: How many cars does the Velden ferry carry across Lake Orla?
      A: 40
      Part: but it stays in port in winter
      Q: When does the Velden ferry stay in port?
      A: in winter
      Part: because of drifting sheet ice
      Q: Why does the Velden ferry stay in port in winter?
      A: drifting sheet ice
  - role: user
    content: |-
      Subject: Saltmarsh (opera)
      Passage: Mira Oakes hired a choir of fishermen. They rehearsed in a barn, led by the organist Leo Brandt.
  - role: assistant
    content: |-
      Part: Mira Oakes hired a choir of fishermen
      Q: Who hired a choir of fishermen for the opera Saltmarsh?
      A: Mira Oakes
      Part: They rehearsed in a barn
      Q: Where did the choir of fishermen rehearse for Saltmarsh?
      A: in a barn
      Part: led by the organist Leo Brandt
      Q: For the opera Saltmarsh, which organist led the choir's rehearsals?
      A: Leo Brandt
  - role: user
    content: |-
      Subject: Tessel
      Section: Storage
      Passage: To empty the cache:
      1. Stop the server.
      2. Run `tessel purge`.
  - role: assistant
    content: |-
      Part: To empty the cache
      Q: How do you empty the cache of Tessel?
      A: all of it
  - role: user
    content: |-
      {% if able and document_outline %}The document: {{ document_outline | trim | truncate(300) }}
      {% endif %}{% if able and seeds %}Follow the style of these questions, but not their content:
      {% for seed in seeds[::(seeds | length // 3) or 1][:3] %}- {{ seed.question | trim | truncate(200) }}
      {% endfor %}{% endif %}Subject: {{ about }}
      {% if ' > ' in title %}Section: {{ title.partition(' > ')[2] }}
      {% endif %}{% if lead %}Background: {{ lead }}
      {% endif %}Passage: {{ statement }}
      {%- if language != 'English' %}
      Write the questions in {{ language or "the passage's language" }}.{% endif %}
      {%- if turn %}
      {{ ['Ask about each part from the other side: put an earlier answer in the question, and ask for another detail.', 'Ask about each part again, in other words or for another detail.'][turn % 2] }}
      {%- for part in parts %}{% if part.fault %}
      On part {{ loop.index }}, avoid this fault: {{ part.fault }}.{% endif %}
      {%- for question in part.asked if able %}
      Asked already: {{ question }}{% endfor %}{% endfor %}{% endif %}
