"""Read notebooks, and analyse their cells and code without running them."""
