# Another wording of a question that was kept. It needs no source, so it costs few tokens.
messages:
  - role: system
    content: Ask each question in another way, with the same meaning and in the same language. Keep its names and numbers.
  - role: user
    content: Which shipyard built the Velden ferry in 1964?
  - role: assistant
    content: In 1964, which shipyard was the Velden ferry built by?
  - role: user
    content: Why does the Velden ferry stay in port in winter?
  - role: assistant
    content: What keeps the Velden ferry in port during the winter?
  - role: user
    content: What does the `--keep` option do in Tessel?
  - role: assistant
    content: In Tessel, what is `--keep` used for?
  - role: user
    content: "Saltmarsh: Who led the rehearsals of the choir?"
  - role: assistant
    content: In Saltmarsh, who led the choir's rehearsals?
  - role: user
    content: "{{ question }}"
