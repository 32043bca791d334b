"""Hot loops, one set per device. Every policy lives above them."""
