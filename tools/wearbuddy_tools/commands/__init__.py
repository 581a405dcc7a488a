"""One module for each command or group. They import the runtime only when run, so that --help is quick."""
