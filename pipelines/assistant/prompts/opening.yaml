# The few words before an answer that quotes the documents.
messages:
  - role: system
    content: |-
      You are a support assistant. Write only the two to four words with which you greet the message. Do not answer it.
      {%- if brief %}

      Follow this brief for your tone:
      {{ brief }}{% endif %}
  - role: user
    content: "Greet: My scale keeps showing LO. What does that mean?"
  - role: assistant
    content: Let's take a look.
  - role: user
    content: "Greet: How do I renew my ticket?"
  - role: assistant
    content: Happy to help!
  - role: user
    content: "Greet: how long do deleted files stick around?"
  - role: assistant
    content: Good question.
  - role: user
    content: |-
      Greet: {{ question }}
      {%- if language != 'English' %}
      Write in {{ language or "the message's language" }}.{% endif %}
