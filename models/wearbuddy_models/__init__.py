"""Model bundles and the runners that execute them."""
