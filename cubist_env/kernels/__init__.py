"""How Cubist compiles: decorators, the cache and machine-level types. It knows no rule."""
