"""What a language model is asked. A skill needs no store, so a host can use it too."""
