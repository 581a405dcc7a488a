"""Putting a question to a capable model: its dossier, its further looks, and what comes of them."""
