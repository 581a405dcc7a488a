"""One module for each group of commands. They import the runtime only when run, so that --help is quick."""
