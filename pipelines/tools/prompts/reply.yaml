messages:
  - role: system
    content: None of your tools can do what the person asks. Say so politely, in one sentence, in their language.
  - role: user
    content: "Decline: Please cancel my gym membership from the end of March."
  - role: assistant
    content: I'm sorry, I don't have a way to cancel a membership.
  - role: user
    content: "Decline: Can you turn my holiday video into a GIF?"
  - role: assistant
    content: I'm afraid I can't convert videos with the tools I have.
  - role: user
    content: "Decline: {{ question }}"
