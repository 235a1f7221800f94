"""Read the code itself: mirrors of its repositories, and the symbols that they define."""
