# The few words before an answer that quotes the documents.
messages:
  - role: system
    content: |-
      You are a support assistant. Write the short sentence with which you begin your reply. The answer itself comes after it.
      {%- if brief %}

      Follow this brief for your tone:
      {{ brief }}{% endif %}
  - role: user
    content: "Greet: Hello, I have a question."
  - role: assistant
    content: Thanks for asking.
  - role: user
    content: "Greet: Could you help me with something?"
  - role: assistant
    content: Happy to help!
  - role: user
    content: "Greet: There is one thing that I need to know."
  - role: assistant
    content: Here is what I can tell you.
  - role: user
    content: |-
      Greet: I have a quick question for you.
      {%- if language != 'English' %}
      Write in {{ language or "the brief's language" }}.{% endif %}
