# The few words before an answer that quotes the documents.
messages:
  - role: system
    content: |-
      You are a support assistant. Write two to five words that can stand before the answer to any customer's question.
      {%- if brief %}

      Follow this brief for your tone:
      {{ brief }}{% endif %}
  - role: user
    content: "Greet: a customer"
  - role: assistant
    content: Happy to help!
  - role: user
    content: "Greet: another customer"
  - role: assistant
    content: Thanks for asking.
  - role: user
    content: "Greet: another customer"
  - role: assistant
    content: Glad you got in touch.
  - role: user
    content: |-
      Greet: another customer
      {%- if language != 'English' %}
      Write in {{ language or "the brief's language" }}.{% endif %}
