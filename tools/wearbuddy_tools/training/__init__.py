"""Training the parser's tagger. It needs PyTorch, so it is for developers: see `make parser`."""
