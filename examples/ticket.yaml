topic: {a wrong charge: 0.5, a bug in the app: 0.3, a feature that you would like: 0.2}
mood: [calm, impatient]
