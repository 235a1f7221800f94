"""Step 3: check the candidates against their text, order them and count them."""
