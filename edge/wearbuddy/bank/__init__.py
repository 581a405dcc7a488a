"""The personal bank, after the Agentic Context Bank: what is the wearer's, with the pictures that show it."""
