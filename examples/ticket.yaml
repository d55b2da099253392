category: {a wrong charge: 0.5, a bug in the app: 0.3, a late parcel: 0.2}
language: [English, German]
