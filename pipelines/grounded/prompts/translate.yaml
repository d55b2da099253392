# For a warning that goes into rows of another language than the source's.
messages:
  - role: user
    content: |-
      Translate this warning into {{ language }}. Keep its code, names and numbers. Reply with the translation only.

      {{ text }}
