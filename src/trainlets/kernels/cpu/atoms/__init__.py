"""Products with atoms, their inner products, and OSDL's update of them."""
