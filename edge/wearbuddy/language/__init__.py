"""From words to a `Plan`, and from findings back to words. Text in, text out: no model is asked here."""
