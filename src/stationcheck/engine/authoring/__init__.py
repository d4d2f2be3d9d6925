"""What a suite is made of: scenarios, vectors, mutants and variations."""
