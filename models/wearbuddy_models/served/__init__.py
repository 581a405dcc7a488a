"""A language model behind an OpenAI-compatible server: llama-server, vLLM, SGLang or Ollama."""
