task_description: Name opposites.
seed_examples:
  - {question: "What is the opposite of hot?", answer: Cold}
  - {question: "What is the opposite of up?", answer: Down}
