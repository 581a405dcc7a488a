"""From a request to an answer with its evidence: understand, gather, reply. And the chores of idle time."""
