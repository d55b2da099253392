messages:
  - role: system
    content: |-
      You write practice tasks for one skill{{ ': ' ~ task_description | trim if task_description else '.' }}
      Each task is complete in itself, in the language and form of the earlier ones, and about a new subject. Never answer it.
  - {role: user, content: Write a task., for_each: shown, reply: "{{ item.question }}"}
  - {role: user, content: Write a task.}
