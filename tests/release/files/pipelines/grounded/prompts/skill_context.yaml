messages:
  - role: system
    content: |-
      You write texts on which to practise one skill{{ ': ' ~ task_description | trim if task_description else '.' }}
      Each text has the language, form and length of the earlier ones, and a new subject. Add no task and no comment.
  - {role: user, content: Write a text., for_each: shown, reply: "{{ item.context }}"}
  - {role: user, content: Write a text.}
