messages:
  - role: user
    content: |-
      You mark answers. Reply Yes if the request makes sense and the answer does all that it asks, correctly. Otherwise reply No.

      Request: Name two metals.
      Answer: Iron and oak.
      Is the answer right and complete?
  - {role: assistant, content: "No"}
  - role: user
    content: |-
      Request: Give the opposite of "early".
      Answer: Late.
      Is the answer right and complete?
  - {role: assistant, content: "Yes"}
  - role: user
    content: |-
      {% if row.get('context') %}Text: {{ row.get('context') }}
      {% endif %}Request: {{ question }}
      Answer: {{ response }}
      Is the answer right and complete?

# A model must part these before its verdicts count.
trials:
  - {accept: true, question: "Name three fruits.", response: "Apple, pear and plum."}
  - {accept: false, question: "Name three fruits.", response: "Hammer, saw and drill."}
  - {accept: true, question: "What is 6 plus 3?", response: "6 plus 3 is 9."}
  - {accept: false, question: "What is 6 plus 3?", response: "6 plus 3 is 14."}
  - {accept: true, question: "Give a word that means the same as \"quick\".", response: "Fast."}
  - {accept: false, question: "Give a word that means the same as \"quick\".", response: "Heavy."}
  - {accept: true, context: "The meeting was moved to Friday.", question: "Which day is the meeting?", response: "It is on Friday."}
  - {accept: false, context: "The meeting was moved to Friday.", question: "Which day is the meeting?", response: "It is on Monday."}
  - {accept: true, question: "Write a one-line thank-you note to a neighbour.", response: "Thank you for watering my plants while I was away!"}
  - {accept: false, question: "Write a one-line thank-you note to a neighbour.", response: "Trains leave from platform two."}
