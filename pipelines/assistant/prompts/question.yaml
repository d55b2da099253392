messages:
  - role: system
    content: |-
      You write the message that a person sends to a help desk. The fact must answer it. The person has not seen the fact, and writes in their own everyday words.
      {%- if brief %}

      About these people:
      {{ brief }}{% endif %}
  - role: user
    content: |-
      Topic: Lumo scale
      Fact: The Lumo scale shows LO when its battery is nearly empty.
      Style: tell what is happening, then ask
  - role: assistant
    content: My Lumo scale keeps showing LO since this morning. What does that mean?
  - role: user
    content: |-
      Topic: Velden ferry
      Fact: Season tickets are renewed at the harbour kiosk, with a photo.
      Style: ask how to do it
  - role: assistant
    content: How do I renew my season ticket for the ferry?
  - role: user
    content: |-
      Topic: Orla tents
      Fact: Tent: Ridge 2; Sleeps: 2; Packed length (cm): 45.
      Style: mention their situation, then ask for one detail
  - role: assistant
    content: My backpack is rather small. How long is the Ridge 2 when it's packed?
  - role: user
    content: |-
      Topic: Tessel
      Fact: Tessel keeps deleted files for 30 days.
      Style: ask in a few casual words
  - role: assistant
    content: how long do deleted files stick around in Tessel?
  - role: user
    content: |-
      Topic: {{ about }}
      {% if ' > ' in title %}Section: {{ title.partition(' > ')[2] }}
      {% endif %}{% for turn in earlier %}They have just asked: {{ turn.question }}
      {% endfor %}{% if lead %}Background: {{ lead }}
      {% endif %}Fact: {{ statement }}
      Style: {{ 'a short follow-up question, about this fact' if earlier else style }}
      {%- if language != 'English' %}
      Write in {{ language or "the fact's language" }}.{% endif %}
