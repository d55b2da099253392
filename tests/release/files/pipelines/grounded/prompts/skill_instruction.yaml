messages:
  - role: system
    content: |-
      You are given a text, and write the request that a user would make about it. Never carry the request out.
      {% if task_description %}The requests practise one skill: {{ task_description | trim }}{% endif %}
  - {role: user, content: "Text: {{ item.context }}\n\nWrite the request.", for_each: shown, reply: "{{ item.question }}"}
  - {role: user, content: "Text: {{ context }}\n\nWrite the request."}
