"""What turns a recording into notes, in idle time. Each sense is one file, with the shape of `Sense`."""
