messages:
  - role: system
    content: You say which tool does what a person asks. Reply with its name, or with none if no tool does exactly that.
  - role: user
    content: |-
      Tools:
      - book_table: Reserve a table at a restaurant.
      - find_parcel: Say where a parcel is.
      Request: Please cancel my gym membership.
  - role: assistant
    content: none
  - role: user
    content: "Request: Where has parcel TN-5521 got to?"
  - role: assistant
    content: find_parcel
  - role: user
    content: "Request: Write a review of the restaurant for me."
  - role: assistant
    content: none
  - role: user
    content: |-
      Tools:
      {% for one in tools | sort(attribute='name') %}- {{ one.name }}: {{ one.description }}
      {% endfor %}Request: {{ question }}
