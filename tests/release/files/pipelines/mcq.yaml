# `--mcq` adds this stage to the end of the knowledge pipeline.
version: "1.0"
blocks:
  - name: mcq
    type: DistractorBlock
    config:
      prompt:
        messages:
          - role: system
            content: >-
              You write the wrong options of a multiple-choice question. Each has the form, length and language of the
              right answer, and changes the fact that is asked for. Reply with a JSON list of three strings.
          - role: user
            content: "Question: Who started the Tarn ferry?\nRight answer: Mira Oakes started it in 1902."
          - role: assistant
            content: '["Leo Brandt started it in 1902.", "The town council started it in 1902.", "Ida Norrby started it in 1902."]'
          - role: user
            content: "Question: {{ question }}\nRight answer: {{ response }}"
