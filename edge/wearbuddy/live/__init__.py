"""The service: a `Runtime` whose faculties are supervised processes. They call each other through the parent."""
