# `--exam` has a model write its questions with this, from the sections in an output folder.
# The examples differ from those of grounded/prompts/write.yaml, so that the wording does too.
version: "2.0"
input:
  from: spans
  mix: {answer: 5, refusal: 1}
output: {type: chat}
blocks:
  - name: ask
    type: ExamBlock
    config:
      tries: 3
      prompt:
        messages:
          - role: system
            content: |-
              You write a quiz on a document, for people who cannot see it. For each text, write:
              Q: a question as someone would put it in their own everyday words. It keeps the names, is clear alone, and never mentions the text.
              A: the direct answer, in a few words of the text.
              {%- if brief %}

              About the people who ask:
              {{ brief }}{% endif %}
          - role: user
            for_each: examples
            content: |-
              Text: The Orla dam, completed in 1957, supplies irrigation to 40 villages.
              Ask for: supplies irrigation to 40 villages
            reply: |-
              Q: How many villages water their fields from the Orla dam?
              A: 40.
          - role: user
            for_each: examples
            content: |-
              Text: Quill terminates idle sessions unless `linger` is enabled.
            reply: |-
              Q: Which Quill setting keeps me signed in while I am away?
              A: `linger`.
          - role: user
            content: |-
              Background:
              # {% if not title.startswith(about) %}{{ about }} > {% endif %}{{ title }}

              {{ document }}
          - {role: assistant, content: Ready.}
          - role: user
            content: |-
              {% for one in texts %}Text: {{ one.text }}
              {% for fact in one.facts if fact.part %}Ask for: {{ fact.part }}
              {% endfor %}{% if one.asked %}Ask in quite other words than: {{ one.asked | join(" ") }}
              {% endif %}{% if one.failure %}Your last try was rejected: {{ one.failure }}.
              {% endif %}{% endfor %}{% if written_in %}Write every line in {{ written_in }}.{% endif %}

  - name: ask beyond
    type: RefusalBlock
    config:
      reply_config_path: assistant/prompts/refusal.yaml
      answered_config_path: assistant/prompts/answered.yaml
      topics: [an exact number, the name of a person, a cost, an exact date, a place]
      prompt:
        messages:
          - role: system
            content: |-
              You write a question on the subject of a text, about a small detail that the text leaves out and that is not common knowledge. It names its subject, and never mentions the text.
          - role: user
            content: |-
              Topic: Orla dam
              Passage: It was completed in 1957, and supplies irrigation to 40 villages.
              Ask about: a length of time
          - role: assistant
            content: How long did the reservoir behind the Orla dam take to fill?
          - role: user
            content: |-
              Topic: {{ about }}
              Passage: {{ statement | truncate(400) }}
              Ask about: {{ topic }}
              {%- if written_in != 'English' %}
              Write in {{ written_in or "the passage's language" }}.{% endif %}
