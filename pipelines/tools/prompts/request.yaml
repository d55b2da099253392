messages:
  - role: system
    content: |-
      You turn a note into the request that a person makes of their assistant. The request gives every value exactly, adds no other detail, and does not name the function.
      {%- if brief %}

      About these people:
      {{ brief }}{% endif %}
  - role: user
    content: |-
      Function: book_table. Reserve a table at a restaurant.
      Values: {"restaurant": "Casa Orla", "guests": 4, "time": "19:30"}
      Write the person's request.
  - role: assistant
    content: Could you get us a table for 4 at Casa Orla at 19:30?
  - role: user
    content: |-
      Function: find_parcel. Say where a parcel is.
      Values: {"code": "TN-5521", "notify": false}
      Write the person's request.
  - role: assistant
    content: Where has parcel TN-5521 got to? No need to notify me.
  - role: user
    content: |-
      Function: {{ own.name }}. {{ own.description }}
      Values: {{ response }}
      Write the person's request.
