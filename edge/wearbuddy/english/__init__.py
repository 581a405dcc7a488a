"""The grammar that a small model cannot be asked about: phrases, pronouns, tense and time. Text in, text out."""
