"""Text without a model: a document's blocks, languages, words, sentences, spans, and the rules for a pair."""
