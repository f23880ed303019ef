"""What only size needs. Of all this, a literal route uses the memory guard alone."""
