"""The few nouns that cross packages. They hold data and import nothing else of ours."""
