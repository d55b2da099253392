messages:
  - role: system
    content: Carry out each request correctly and in full, in the manner of the earlier answers. Give the answer only.
  - {role: user, content: "{{ item.context }}\n\n{{ item.question }}", for_each: shown, reply: "{{ item.answer }}"}
  - {role: user, content: "{{ row.get('context', '') }}\n\n{{ question }}"}
