"""Reading prose without a model: languages, words, sentences, spans, and the rules for a pair."""
